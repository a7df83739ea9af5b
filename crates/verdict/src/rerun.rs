//! What a round should run next.

use std::cmp::Reverse;

use muster_protocol::Outcome;

use crate::{
    assessed::{Assessed, RerunReason},
    cascade::CellStatus,
    cost::Costs,
    round::{LastPass, Round},
    settle::Settled,
    straight::failures_needed,
};

/// Each busy host keeps this many of a scenario's reruns from the quicker ones, until it has passed.
const KEPT_PER_HOST: u32 = 3;

/// Deploying is slow, so hosts should stay with reruns or with controls while there are any.
#[derive(Debug, Default)]
pub struct Wanted {
    /// The cells to run again, once each. Each costs its scenario one of its `reruns_left`.
    pub reruns: Vec<usize>,
    /// The cells to run once as controls, each on the commit of that pass, or else the base.
    pub controls: Vec<(usize, Option<LastPass>)>,
    /// The hosts that were given up, and should get their jobs again.
    pub retries: Vec<usize>,
}

/// Of the hosts that are not busy. If none is, and it wants nothing, the round can be finished.
///
/// To ask before all hosts have reported changes only which runs are made, and the tests hold
/// however those are chosen.
pub fn wanted(round: &Round) -> Wanted {
    let Settled { pools, mut cells, statuses, mut retries, .. } = Settled::of(round);
    let tasks = pools.iter().flat_map(|pool| &pool.tasks);
    let mut reruns = Vec::from_iter(tasks.flat_map(|task| wave(task, &cells, &statuses)));
    reruns.sort_unstable();

    // What a change ran after a failure is excused only if its base fails that too.
    for (cell, status) in cells.iter_mut().zip(&statuses).filter(|_| round.is_change) {
        let ran_anyway = status.outcome == Some(Outcome::Failed) && status.root.is_some();
        if ran_anyway && !cell.is_case() {
            cell.ask_for_first_control();
        }
    }
    let control =
        |cell: &Assessed| (cell.index, cell.last_good.filter(|_| !round.is_change).cloned());
    let controls = cells.iter().filter(|cell| cell.wants_control && !cell.host.is_busy);
    retries.retain(|&host| !round.hosts[host].is_busy);
    let wanted = Wanted { reruns, controls: controls.map(control).collect(), retries };

    // Costs come last, since outcomes have first call on the allowance.
    let is_idle =
        wanted.reruns.is_empty() && wanted.controls.is_empty() && wanted.retries.is_empty();
    if is_idle && round.hosts.iter().all(|host| !host.is_busy) {
        return for_costs(round, Costs::of(round, &pools, &cells));
    }
    wanted
}

fn for_costs(round: &Round, Costs { reruns, controls, .. }: Costs) -> Wanted {
    let mut left = Vec::from_iter(round.scenarios.iter().map(|scenario| scenario.reruns_left));
    let mut is_allowed = |&cell: &usize| {
        let left = &mut left[round.cells[cell].scenario];
        left.checked_sub(1).map(|rest| *left = rest).is_some()
    };
    let pass = |at| Some(LastPass { round: at, commit: round.commits.get(&at)?.clone() });
    Wanted {
        reruns: reruns.into_iter().filter(&mut is_allowed).collect(),
        controls: controls.into_iter().map(|(cell, good)| (cell, good.and_then(pass))).collect(),
        retries: Vec::new(),
    }
}

/// Spends one scenario's allowance on the reruns that are wanted most.
fn wave(task: &[usize], cells: &[Assessed], statuses: &[CellStatus]) -> Vec<usize> {
    let task = || task.iter().map(|&index| &cells[index]);
    let unproven_hosts = task().filter(|cell| cell.host.is_busy && cell.seen.passes == 0).count();
    let allowance = task().next().map_or(0, |cell| cell.scenario.reruns_left);
    let mut left = allowance.saturating_sub(unproven_hosts as u32 * KEPT_PER_HOST);

    let mut wishes: Vec<(RerunReason, &Assessed)> = (task().filter(|cell| !cell.host.is_busy))
        .filter_map(|cell| Some((cell.wish.or_else(|| unproven(cell, statuses))?, cell)))
        .filter(|(_, cell)| left > 0 && cell.can_rerun())
        .collect();
    wishes.sort_by_key(|(wish, cell)| (*wish, Reverse(cell.seen.failures)));

    // An allowance spread over many failing hosts would settle none of them, so each one that is
    // asked for sets aside what settling it may take.
    let mut wave = Vec::new();
    for (_, cell) in wishes {
        let needed = failures_needed(cell).filter(|_| cell.has_only_failed());
        let may_take = needed.unwrap_or(0).saturating_sub(cell.seen.failures).max(1);
        if left >= may_take || wave.is_empty() {
            wave.push(cell.index);
            left = left.saturating_sub(may_take);
        }
    }
    wave
}

/// A cell with no result, because it was held back or met an error, wants a turn once its
/// prerequisites are settled as passed.
fn unproven(cell: &Assessed, statuses: &[CellStatus]) -> Option<RerunReason> {
    let is_clear = |&before: &usize| {
        matches!(statuses[before].outcome, Some(Outcome::Passed | Outcome::Skipped))
    };
    let before = &cell.cell.prerequisites;
    let lacks_result = match statuses[cell.index].outcome {
        None => !before.is_empty(),
        Some(outcome) => outcome == Outcome::Error,
    };
    (lacks_result && before.iter().all(is_clear)).then_some(RerunReason::Pass)
}
