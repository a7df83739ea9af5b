//! Says what broke first in a round, what merely followed, what is only noise, and what that means
//! for the commit. `docs/verdicts/method.md` gives the method.
//!
//! [`judge`] and [`wanted`] are pure functions of what the round saw. This library is internal to Muster: its Rust
//! API may change in any release.

mod assessed;
pub mod bisect;
mod cascade;
pub mod compare;
mod cost;
mod decay;
mod drift;
mod errors;
mod falls;
mod finding;
mod floor;
mod history;
mod model;
mod odds;
mod paired;
mod pool;
mod prior;
mod proof;
mod rate;
mod recovery;
mod rerun;
mod round;
mod score;
mod sequential;
mod settle;
mod shift;
pub mod signature;
mod split;
mod straight;
#[cfg(test)]
mod tests;

use muster_protocol::{RoundState, Verdict};

pub use crate::{
    cascade::CellStatus,
    cost::{Better, Cost, Rule, Rules, centre},
    finding::{Basis, Change, Count, Finding, Mend},
    history::History,
    rate::{Rate, rate},
    rerun::{Wanted, wanted},
    round::{Attempt, Case, Cell, Control, Host, Labels, LastPass, Round, Scenario, Set},
    score::Score,
    shift::{Rates, Runs, Shift},
};
use crate::{cost::Costs, settle::Settled};

#[derive(Debug)]
pub struct Judgement {
    /// One for each of the round's cells, in their order.
    pub cells: Vec<CellStatus>,
    /// Those that fail the verdict come first.
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    pub scores: Vec<Score>,
    /// For a change that was run repeatedly, one for each scenario that its base ran too.
    pub rates: Vec<Rates>,
    /// Only a finished round has one.
    pub verdict: Option<Verdict>,
    /// For a finished round, what the next one needs to know: one for each scenario.
    pub histories: Vec<History>,
}

pub fn judge(round: &Round) -> Judgement {
    let Settled { mut pools, cells, statuses, shortfalls, .. } = Settled::of(round);
    let is_finished = round.state == RoundState::Finished;
    // A shift is a finding only once nothing more will be run for it.
    let mut costs = if is_finished { Costs::of(round, &pools, &cells) } else { Costs::default() };
    let mut findings = finding::findings(round, &cells, &statuses, &shortfalls);
    let rates = shift::rates(round, &mut pools, &cells, &findings);
    let verdict = is_finished.then(|| proof::verdict(&pools, &cells, &statuses, &shortfalls));
    let verdict = verdict.map(|verdict| proof::with_costs(verdict, &costs.findings));
    findings.append(&mut costs.findings);
    finding::sort(&mut findings);
    Judgement {
        mends: finding::mends(&cells),
        scores: score::scores(round, &mut pools, &cells),
        rates,
        findings,
        verdict,
        histories: if is_finished {
            history::after(round, &cells, &shortfalls, &costs)
        } else {
            Vec::new()
        },
        cells: statuses,
    }
}
