//! Says what broke first in a round, what merely followed, and what that means for the commit.
//!
//! [`judge`] is a pure function of what the round saw. This library is internal to Muster: its Rust
//! API may change in any release.

pub mod bisect;
mod cascade;
mod finding;
mod round;
pub mod signature;
mod split;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use muster_protocol::{Outcome, RoundState, Verdict};

pub use crate::{
    cascade::Standing,
    finding::Finding,
    round::{Attempt, Cell, Host, Labels, LastPass, Round},
};

#[derive(Debug)]
pub struct Judgement {
    /// One for each of the round's cells, in their order.
    pub cells: Vec<Standing>,
    pub findings: Vec<Finding>,
    /// Only a finished round has one.
    pub verdict: Option<Verdict>,
}

pub fn judge(round: &Round) -> Judgement {
    let cells = cascade::standings(round);
    Judgement {
        findings: finding::findings(round, &cells),
        verdict: (round.state == RoundState::Finished).then(|| verdict(round, &cells)),
        cells,
    }
}

/// Green means proven: whatever gates the commit must have been seen to pass.
fn verdict(round: &Round, standings: &[Standing]) -> Verdict {
    let gating = || round.cells.iter().zip(standings).filter(|(cell, _)| cell.gate);
    if gating().any(|(_, standing)| standing.is_root_failure()) {
        return Verdict::Failed;
    }

    let passed_somewhere: HashSet<&str> = gating()
        .filter(|(_, standing)| standing.outcome == Some(Outcome::Passed))
        .map(|(cell, _)| cell.scenario.as_str())
        .collect();
    let proven = gating().all(|(cell, standing)| {
        let acceptable = match standing.outcome {
            Some(Outcome::Passed | Outcome::Skipped) => true,
            Some(Outcome::Failed) => false,
            _ => !round.hosts[cell.host].required,
        };
        acceptable && passed_somewhere.contains(cell.scenario.as_str())
    });
    let anything_ran = standings.iter().any(Standing::ran);
    if proven && anything_ran { Verdict::Qualified } else { Verdict::Inconclusive }
}
