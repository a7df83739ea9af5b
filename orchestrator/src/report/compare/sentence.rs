//! What a comparison comes to, in words that one can act on.

use muster_protocol::{RoundState, prose};

use super::{Contender, HostComparison, Pair};

impl HostComparison {
    /// Whether it is settled, and its sentence. `is_own_round` if `muster compare` ran the round.
    pub(super) fn conclusion(&self, is_own_round: bool) -> (bool, String) {
        let (mut is_settled, choice) = self.choice(is_own_round);
        let mut sentences = vec![choice];
        for Contender { name, score, trouble, .. } in &self.contenders {
            if let (None, Some(trouble)) = (score, trouble) {
                sentences
                    .push(format!("{name} gave no result: {}.", trouble.trim_end_matches('.')));
            }
            is_settled &= score.is_some();
        }
        if self.left_out > 0 && self.cases > 0 {
            let cases = prose::count(self.left_out, "case");
            sentences.push(format!("That leaves out {cases} with no result on some contender."));
            is_settled &= self.left_out < self.cases;
        }
        (is_settled, sentences.join(" "))
    }

    fn choice(&self, is_own_round: bool) -> (bool, String) {
        let is_leader = |name: &String| self.leaders.contains(name);
        let mut open =
            self.pairs.iter().filter(|it| is_leader(&it.a) && is_leader(&it.b) && !it.close);
        if self.pairs.is_empty() {
            (false, "Cannot tell, since no case has a result on two contenders.".into())
        } else if self.contenders.iter().all(|it| it.score.is_none_or(|score| score == 0.0)) {
            (false, "Ship none of these: no run solved a case. `muster try` shows why.".into())
        } else if let Some(pair) = open.next() {
            (false, self.undecided(pair, is_own_round))
        } else if let [winner] = &self.leaders[..] {
            (true, self.won_by(winner))
        } else {
            (true, self.tied())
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

    fn undecided(&self, pair: &Pair, is_own_round: bool) -> String {
        let ahead = if pair.difference >= 0.0 { &pair.a } else { &pair.b };
        let (other, [_, low, high]) = pair.seen_from(ahead);
        let remedy = match self.state {
            RoundState::Queued | RoundState::Running => "The round is still running".into(),
            RoundState::Cancelled => "The round was cancelled".into(),
            RoundState::Finished if is_own_round => {
                "More cases or a higher --max-runs would narrow that".into()
            }
            RoundState::Finished => format!("`muster compare {ahead} {other}` runs more"),
        };
        format!(
            "Cannot tell whether {ahead} or {other} is better: {ahead} is between {} points behind \
             and {} ahead. {remedy}.",
            points(low.abs()),
            points(high),
        )
    }

    fn seconds(&self, name: &str) -> Option<String> {
        self.contenders.iter().find(|it| it.name == name)?.seconds_per_solved.map(prose::number)
    }
}

impl Pair {
    /// The other contender, and this one's lead over it with the ends of its interval.
    pub(super) fn seen_from(&self, name: &str) -> (&str, [f64; 3]) {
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
