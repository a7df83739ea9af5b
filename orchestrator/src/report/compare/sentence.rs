//! What a comparison comes to, in words that one can act on.

use muster_protocol::{RoundState, prose};

use super::{Contender, HostComparison, Pair};

impl HostComparison {
    /// Whether it is settled, and its sentence. `is_own_round` if `muster compare` ran the round.
    pub(super) fn conclusion(&self, is_own_round: bool) -> (bool, String) {
        let (is_settled, choice) = match self.choice() {
            Ok(choice) => (true, choice),
            Err(doubt) => (false, doubt),
        };
        let mut sentences = vec![choice];
        sentences.extend(self.contenders.iter().filter_map(Contender::gaps));
        let is_whole = self.contenders.iter().all(|it| it.cases_without_result == 0);
        let has_pass = self.contenders.iter().any(|it| it.score > Some(0.0));
        sentences.extend(match self.state {
            RoundState::Queued | RoundState::Running => Some("The round is still running.".into()),
            RoundState::Cancelled => Some("The round was cancelled.".into()),
            RoundState::Finished if is_settled => None,
            RoundState::Finished if !is_whole || !has_pass => {
                Some("`muster try` shows why.".into())
            }
            RoundState::Finished if is_own_round => {
                Some("More cases or a higher --max-runs would narrow that.".into())
            }
            RoundState::Finished => {
                Some(format!("`muster compare {}` runs more.", self.leaders.join(" ")))
            }
        });
        (is_settled, sentences.join(" "))
    }

    /// The error says why there is none.
    fn choice(&self) -> Result<String, String> {
        let is_leader = |name: &String| self.leaders.contains(name);
        let mut open =
            self.pairs.iter().filter(|it| is_leader(&it.a) && is_leader(&it.b) && !it.close);
        if self.pairs.is_empty() {
            Err("Cannot tell, since fewer than two contenders have a result.".into())
        } else if self.contenders.iter().all(|it| it.score <= Some(0.0)) {
            Err("Cannot tell, since no run solved a case.".into())
        } else if let Some(pair) = open.next() {
            Err(pair.doubt())
        } else if self.contenders.iter().any(|it| it.score.is_none()) {
            Err(format!(
                "Cannot tell. Of those with a result, none beats {}.",
                prose::list(&self.leaders)
            ))
        } else if let [winner] = &self.leaders[..] {
            Ok(self.won_by(winner))
        } else {
            Ok(self.tied())
        }
    }

    fn won_by(&self, winner: &str) -> String {
        let wins = self.pairs.iter().filter(|pair| pair.better.as_deref() == Some(winner));
        let closest = wins.min_by(|a, b| a.difference.abs().total_cmp(&b.difference.abs()));
        let Some(pair) = closest else { return format!("Ship {winner}.") };
        let (other, [lead, low, high]) = pair.seen_from(winner);
        let [lead, low, high] = [lead, low, high].map(points);
        let times = self.seconds(winner).zip(self.seconds(other)).map(|(own, others)| {
            format!(", and takes {own} s for each solved case against {others} s")
        });
        let times = times.unwrap_or_default();
        format!(
            "Ship {winner}: it scores {lead} points more than {other} ({low} to {high}){times}."
        )
    }

    fn tied(&self) -> String {
        let times =
            self.leaders.iter().filter_map(|it| Some(format!("{} s on {it}", self.seconds(it)?)));
        let times = Some(prose::list(times)).filter(|times| !times.is_empty());
        format!(
            "{} score within {} points of each other, so choose by cost{}.",
            prose::list(&self.leaders),
            points(self.margin),
            times.map(|times| format!(": a solved case takes {times}")).unwrap_or_default(),
        )
    }

    fn seconds(&self, name: &str) -> Option<String> {
        self.contenders.iter().find(|it| it.name == name)?.seconds_per_solved.map(prose::number)
    }
}

impl Contender {
    /// What it has no result for, and why.
    fn gaps(&self) -> Option<String> {
        let Self { name, score, cases_without_result, trouble, .. } = self;
        let cases = score.map(|_| format!(" on {}", prose::count(cases_without_result, "case")));
        let cause = trouble.as_ref().map(|it| format!(": {}", it.trim_end_matches('.')));
        let [cases, cause] = [cases, cause].map(Option::unwrap_or_default);
        (*cases_without_result > 0).then(|| format!("{name} gave no result{cases}{cause}."))
    }
}

impl Pair {
    fn doubt(&self) -> String {
        let ahead = if self.difference >= 0.0 { &self.a } else { &self.b };
        let (other, [_, low, high]) = self.seen_from(ahead);
        let [behind, lead] = [low.abs(), high].map(points);
        format!(
            "Cannot tell whether {ahead} or {other} is better: {ahead} is between {behind} points \
             behind and {lead} ahead."
        )
    }

    /// The other contender, and this one's lead over it with the ends of its interval.
    fn seen_from(&self, name: &str) -> (&str, [f64; 3]) {
        if name == self.a {
            (&self.b, [self.difference, self.low, self.high])
        } else {
            (&self.a, [-self.difference, -self.high, -self.low])
        }
    }
}

/// Percentage points, with a decimal only where a whole number would read as none.
pub(super) fn points(share: f64) -> String {
    let points = share * 100.0;
    let scale = if points.abs() < 1.0 { 10.0 } else { 1.0 };
    prose::number((points * scale).round() / scale)
}
