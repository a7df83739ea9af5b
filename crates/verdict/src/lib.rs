//! Says what broke first in a round, what merely followed, what is only noise, and what that means
//! for the commit. `docs/verdicts/method.md` gives the method.
//!
//! [`judge`] is a pure function of what the round saw. This library is internal to Muster: its Rust
//! API may change in any release.

pub mod bisect;
mod cascade;
mod case;
mod finding;
mod memory;
mod odds;
mod rate;
mod recovery;
mod rerun;
mod round;
mod sentence;
mod settle;
pub mod signature;
mod split;
#[cfg(test)]
mod tests;

use muster_protocol::{Class, DEPLOY, Outcome, RoundState, Verdict};

use crate::case::Case;
pub use crate::{
    cascade::Standing,
    finding::{Count, Finding, Mend},
    memory::Memory,
    rate::{Rate, chance_of_lead, rate},
    round::{Attempt, Cell, Host, Labels, LastPass, Round, Scenario},
};

#[derive(Debug)]
pub struct Judgement {
    /// One for each of the round's cells, in their order.
    pub cells: Vec<Standing>,
    /// Those that fail the verdict come first.
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    /// Only a finished round has one.
    pub verdict: Option<Verdict>,
    /// The cells to run again, once each, when a running round has no open job. Each costs its
    /// scenario one of [`Scenario::reruns_left`]. With none, the round can be finished.
    pub reruns: Vec<usize>,
    /// For a finished round, what the next one needs to know: one for each scenario.
    pub memories: Vec<Memory>,
}

pub fn judge(round: &Round) -> Judgement {
    let mut cases: Vec<Vec<Case>> = case::by_scenario(round);
    let bar = odds::bar(round.scenarios.iter().filter(|scenario| scenario.gate).count());
    for (scenario, cases) in round.scenarios.iter().zip(&mut cases) {
        settle::settle(scenario, cases, bar);
    }
    let cells = cascade::standings(round, &cases);
    let scenarios = || round.scenarios.iter().zip(&cases);

    let mut judgement = Judgement {
        findings: finding::findings(round, &cases, &cells),
        mends: scenarios().filter_map(|(scenario, cases)| finding::mend(scenario, cases)).collect(),
        verdict: None,
        reruns: Vec::new(),
        memories: Vec::new(),
        cells,
    };
    match round.state {
        RoundState::Running => {
            judgement.reruns = scenarios()
                .flat_map(|(scenario, cases)| rerun::wave(scenario, cases, &judgement.cells))
                .collect();
            judgement.reruns.sort_unstable();
        }
        RoundState::Finished => {
            judgement.verdict = Some(verdict(round, &cases, &judgement.cells));
            judgement.memories = scenarios()
                .map(|(scenario, cases)| memory::after(round, scenario, cases))
                .collect();
        }
        RoundState::Queued | RoundState::Cancelled => {}
    }
    judgement
}

/// Green means proven: whatever gates the commit must have been seen to pass, or be excused.
fn verdict(round: &Round, cases: &[Vec<Case>], standings: &[Standing]) -> Verdict {
    let mut gating = round.scenarios.iter().zip(cases).filter(|(scenario, _)| scenario.gate);
    if gating.clone().flat_map(|(_, cases)| cases).any(|case| case.class.is_some_and(fails_verdict))
    {
        return Verdict::Failed;
    }

    let proven = |case: &Case| {
        let standing = &standings[case.index];
        let root = standing.root.unwrap_or(case.index);
        let scenario_of = |cell: usize| &round.scenarios[round.cells[cell].scenario];
        // After a failed deployment nothing at all was tried, whoever is at fault.
        let is_allowed = scenario_of(case.index).allow_blocked && scenario_of(root).name != DEPLOY;
        // One that ran anyway was not blocked, so its failure must be the base's too.
        let is_new = standing.outcome == Some(Outcome::Failed)
            && !case.cell.attempts.iter().any(|attempt| attempt.is_as_on_base);
        standing.outcome == Some(Outcome::Passed)
            || standings[root].is_excused()
            || standings[root].is_inherited() && (root == case.index || is_allowed && !is_new)
    };
    let acceptable = |case: &Case| match standings[case.index].outcome {
        Some(Outcome::Skipped) => true,
        Some(Outcome::Failed) => proven(case),
        _ => proven(case) || !case.host.required,
    };
    let all_proven = gating.all(|(scenario, cases)| {
        // A host that already has the commit does not deploy it.
        let needs_no_run = cases.is_empty() || scenario.name == DEPLOY;
        cases.iter().all(acceptable) && (needs_no_run || cases.iter().any(proven))
    });
    let anything_ran = standings.iter().any(Standing::ran);
    if all_proven && anything_ran { Verdict::Qualified } else { Verdict::Inconclusive }
}

fn fails_verdict(class: Class) -> bool {
    matches!(class, Class::Regression | Class::Failing)
}
