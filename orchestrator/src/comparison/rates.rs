//! Whether a change has moved a scenario's pass rate.

use muster_protocol::Outcome;
use muster_verdict::{chance_of_lead, rate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Candidate;
use crate::{grading::Graded, judging::ByCell};

/// With room for rounding, since three against none of three is exactly one in twenty.
const SIGNIFICANT: f64 = 0.05 + 1e-9;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rates {
    pub scenario: String,
    pub base: Runs,
    pub head: Runs,
    pub shift: Shift,
    /// For the direction in which they differ.
    pub p: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    pub passes: u32,
    pub runs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    Raised,
    Lowered,
    Unclear,
}

impl FromIterator<bool> for Runs {
    fn from_iter<I: IntoIterator<Item = bool>>(results: I) -> Self {
        results.into_iter().fold(Self::default(), |Self { passes, runs }, passed| Self {
            passes: passes + u32::from(passed),
            runs: runs + 1,
        })
    }
}

pub(super) fn of(candidate: &Candidate, own: &ByCell<Vec<Graded>>) -> Vec<Rates> {
    let (plan, repeat) = (candidate.plan, candidate.plan.repeat.get() as usize);
    let scenarios = plan.scenarios.iter().filter(|_| repeat > 1);
    let rates = scenarios.filter_map(|(scenario, placed)| {
        let (mut head, mut base) = (Vec::new(), Vec::new());
        for cell in placed.hosts.iter().map(|host| (scenario.clone(), host.clone())) {
            let Some((ours, theirs)) = own.get(&cell).zip(candidate.observations.base.get(&cell))
            else {
                continue;
            };
            // As many from each, or a weak host that gave one side more results would decide.
            let count = repeat.min(ours.len()).min(theirs.attempts.len());
            head.extend(ours[..count].iter().map(|attempt| attempt.outcome == Outcome::Passed));
            base.extend(theirs.passes().take(count));
        }
        (!head.is_empty())
            .then(|| Rates::new(scenario, Runs::from_iter(base), Runs::from_iter(head)))
    });
    rates.collect()
}

impl Rates {
    fn new(scenario: &str, base: Runs, head: Runs) -> Self {
        let [before, after] = [base, head].map(|Runs { passes, runs }| rate(passes, runs));
        let (shift, p) = match head.passes >= base.passes {
            true => (Shift::Raised, chance_of_lead(after, before)),
            false => (Shift::Lowered, chance_of_lead(before, after)),
        };
        let shift = if p <= SIGNIFICANT { shift } else { Shift::Unclear };
        Self { scenario: scenario.to_owned(), base, head, shift, p }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_is_called_only_when_chance_would_seldom_give_it() {
        // Each p is a count of the ways to place the passes, over all such ways.
        for (base, head, runs, shift, p) in [
            (0, 3, 3, Shift::Raised, 1.0 / 20.0),
            (0, 2, 2, Shift::Unclear, 1.0 / 6.0),
            (1, 3, 4, Shift::Unclear, 17.0 / 70.0),
            (9, 2, 10, Shift::Lowered, 460.0 / 167_960.0),
            (5, 5, 5, Shift::Unclear, 1.0),
        ] {
            let rates =
                Rates::new("unit", Runs { passes: base, runs }, Runs { passes: head, runs });
            assert!(rates.shift == shift && (rates.p - p).abs() < 1e-9, "{rates:?}");
        }
    }
}
