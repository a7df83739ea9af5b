//! The hosts' scores in words, for the renderings to lay out.

use muster_protocol::{Verdict, prose};
use muster_verdict::{Rate, Score};

use super::{Report, findings::some_of};

/// All of its text is plain.
pub struct ScoreTable {
    pub titles: Vec<&'static str>,
    /// One for each of [`Report::scores`]. The first field says whose score it is.
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Report {
    pub fn score_table(&self) -> Option<ScoreTable> {
        let is_qualified = self.round.verdict == Some(Verdict::Qualified);
        let mut titles = vec!["First attempts", "Score", "95% interval", "Baseline"];
        titles.extend(is_qualified.then_some("Would have caught"));
        let row = |score: &Score| {
            let Rate { passes, runs, low, high } = score.rate;
            let mut row = vec![
                format!("{} on {}", subject(score), score.host),
                format!("{} ({passes}/{runs})", prose::percent(score.rate.share())),
                format!("{} to {}", prose::percent(low), prose::percent(high)),
                self.baseline(score),
            ];
            row.extend(is_qualified.then(|| self.would_have_caught(score)));
            row
        };
        let rows: Vec<_> = self.scores.iter().map(row).collect();
        (!rows.is_empty()).then(|| ScoreTable { titles, rows, notes: self.notes_on_scores() })
    }

    pub fn notes_on_scores(&self) -> Vec<String> {
        let is_qualified = self.round.verdict == Some(Verdict::Qualified);
        let risen = self.scores.iter().filter(|score| !score.started_passing.is_empty());
        let notes = risen.map(|score| {
            let cases = some_of(&score.started_passing);
            format!("Started to pass in {} on {}: {cases}.", subject(score), score.host)
        });
        let doubted = self.scores.iter().filter(|score| is_qualified && looks_fallen(score));
        let notes = notes.chain(doubted.map(|score| {
            let (subject, host) = (subject(score), &score.host);
            format!("Further runs did not show this commit to have lowered {subject} on {host}.")
        }));
        notes.collect()
    }

    fn baseline(&self, score: &Score) -> String {
        match (score.baseline.map(prose::percent), score.without_baseline) {
            (None, _) if self.change.is_some() => "not run".to_owned(),
            (None, _) => "no baseline yet".to_owned(),
            (Some(baseline), 0) => baseline,
            (Some(baseline), others) => format!("{baseline}, and none for {others}"),
        }
    }

    fn would_have_caught(&self, score: &Score) -> String {
        match score.catches {
            _ if score.rate.passes == 0 => "no fall".to_owned(),
            Some(fall) => format!("a fall by {} of the score", prose::percent(fall)),
            None if score.baseline.is_none() && self.change.is_none() => "no fall".to_owned(),
            None => "a solid task that breaks".to_owned(),
        }
    }
}

/// Whether it is lower by as much as the round would have caught.
fn looks_fallen(score: &Score) -> bool {
    let caught = score.baseline.zip(score.catches);
    caught.is_some_and(|(baseline, fall)| score.rate.share() <= baseline * (1.0 - fall))
}

pub fn subject(score: &Score) -> &str {
    score.scenario.as_deref().unwrap_or("noisy scenarios")
}
