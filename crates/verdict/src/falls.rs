//! Tests this round's results for a sudden fall: of a whole pool, and then of each task.

use muster_protocol::{Class, RoundState};

use crate::{
    assessed::Assessed,
    finding::Basis,
    model::Sample,
    pool::Pool,
    rate::Tally,
    sequential::{Ruling, Test},
    straight,
};

/// A scenario that is not noisy is expected to pass, so a shorter history tells nothing new of it.
const MIN_STEADY_BASELINE: u32 = 5;
/// If this share of the first attempts with no baseline fail, the base runs all of those cells.
const WORTH_COMPARING: f64 = 0.1;

pub(crate) fn test_pool(pool: &mut Pool, cells: &mut [Assessed]) {
    let mut hosts = pool.hosts.clone();
    for host in &mut hosts {
        host.retain(|&index| is_testable(&cells[index]));
        if pool.set.is_some() || pool.noisy {
            ask_for_baselines(host, cells);
        }
    }
    hosts.retain(|host| !host.is_empty() && host.iter().all(|&it| !cells[it].wants_control));
    if !pool.is_pooled() || !is_widespread(&hosts, cells) {
        return;
    }
    for host in &hosts {
        share_last_good(host, cells);
    }
    rule(pool, cells, |pool, cells| pool.pooled_test_in_reach(&hosts, cells, |it| it.sample()));
    for cell in hosts.iter().flatten() {
        let cell = &mut cells[*cell];
        if !cell.is_pooled && !cell.wants_control {
            cell.last_good = cell.past.last_good();
        }
    }
}

pub(crate) fn test_tasks(pool: &mut Pool, cells: &mut [Assessed]) {
    for task in 0..pool.tasks.len() {
        let is_tested = |cell: &Assessed| {
            let awaits_baseline = cell.baseline().is_empty() && cell.wants_control;
            is_testable(cell) && !awaits_baseline && !straight::applies_to(cell)
        };
        let mut hosts = pool.tasks[task].clone();
        hosts.retain(|&index| is_tested(&cells[index]));
        if hosts.iter().any(|&index| cells[index].has_failed()) {
            let depths = pool.lone_depths;
            rule(pool, cells, |pool, cells| pool.lone_test(&samples(&hosts, cells), &depths));
        }
    }
}

/// Reruns can pass for a reason that first attempts lack, such as a warm cache. So they may end a
/// suspicion, but a fall that first attempts settle by themselves still holds the verdict.
pub(crate) fn hold_to_first_attempts(pool: &mut Pool, cells: &mut [Assessed]) {
    let is_accused = |cell: &Assessed| {
        matches!(cell.class, Some(Class::Regression | Class::Undecided | Class::Drift))
    };
    if !pool.is_pooled() || cells[0].round.state != RoundState::Finished {
        return;
    }
    for mut members in pool.hosts.clone() {
        if members.iter().any(|&index| is_accused(&cells[index])) {
            continue;
        }
        members.retain(|&it| {
            !cells[it].baseline().is_empty() && cells[it].class != Some(Class::Known)
        });
        let first = |cell: &Assessed| Sample { seen: cell.first, ..cell.sample() };
        let test = pool.pooled_test_in_reach(&[members], cells, first);
        if test.factor() >= test.bar * pool.hosts.len() as f64 && test.groups[0].lead() >= 0.0 {
            apply(&test, &[Ruling::Doubtful], Basis::Baseline, cells);
        }
    }
}

/// A change always has a base to be measured against, if only by running that.
fn is_testable(cell: &Assessed) -> bool {
    let has_baseline = if cell.scenario.noisy || cell.is_case() {
        cell.round.is_change || !cell.baseline().is_empty()
    } else {
        cell.baseline().runs() >= MIN_STEADY_BASELINE
    };
    has_baseline && cell.class.is_none() && !cell.seen.is_empty()
}

/// The base is run on what passed too, or its luck on what failed would count against the change.
fn ask_for_baselines(host: &[usize], cells: &mut [Assessed]) {
    let bare: Vec<usize> =
        host.iter().copied().filter(|&it| cells[it].history.is_empty()).collect();
    let first: Tally = bare.iter().map(|&index| cells[index].first).sum();
    let is_worth = first.failures > 1 && 1.0 - first.mean() >= WORTH_COMPARING;
    for index in bare {
        let cell = &mut cells[index];
        let is_wanted = is_worth || cell.round.repeat > 1 || cell.is_case() && cell.has_failed();
        if is_wanted {
            cell.ask_for_first_control();
        }
    }
}

/// Whether more than one task has failed that might have passed.
pub(crate) fn is_widespread(hosts: &[Vec<usize>], cells: &[Assessed]) -> bool {
    let failed = hosts.iter().flatten().map(|&index| &cells[index]).filter(|it| it.has_fallen());
    let mut tasks = failed.map(|it| it.cell.scenario);
    tasks.next().is_some_and(|first| tasks.any(|other| other != first))
}

/// A pool's controls on one host all run on the last commit on which any of it passed.
pub(crate) fn share_last_good(host: &[usize], cells: &mut [Assessed]) {
    let latest = host.iter().filter_map(|&it| cells[it].last_good).max_by_key(|good| good.round);
    host.iter().for_each(|&index| cells[index].last_good = latest);
}

fn samples(indices: &[usize], cells: &[Assessed]) -> Vec<(usize, Sample)> {
    indices.iter().map(|&index| (index, cells[index].sample())).collect()
}

/// Where a change's base has fallen too, its history no longer speaks for it. The change is then
/// tested again, against the controls alone, since it may have made things worse still.
fn rule(pool: &mut Pool, cells: &mut [Assessed], make: impl Fn(&mut Pool, &[Assessed]) -> Test) {
    let mut test = make(pool, cells);
    let mut rulings = test.run(&mut pool.model, cells);
    let mut is_outdated = false;
    for (group, _) in test.groups.iter().zip(&rulings).filter(|(_, it)| **it == Ruling::Drifted) {
        let members = Vec::from_iter(group.members.iter().map(|&(index, _)| index));
        if cells[members[0]].round.is_change {
            members.iter().for_each(|&index| cells[index].history = Tally::default());
            if test.is_pooled {
                ask_for_baselines(&members, cells);
            }
            is_outdated = true;
        }
    }
    if is_outdated {
        if test.is_pooled {
            pool.refit(cells);
        }
        test = make(pool, cells);
        rulings = test.run(&mut pool.model, cells);
    }
    apply(&test, &rulings, Basis::Baseline, cells);
}

pub(crate) fn apply(test: &Test, rulings: &[Ruling], basis: Basis, cells: &mut [Assessed]) {
    let is_pooled = test.is_pooled;
    for (group, &ruling) in test.groups.iter().zip(rulings) {
        for &(index, _) in &group.members {
            let cell = &mut cells[index];
            let class = match ruling {
                Ruling::Clear | Ruling::Suspected => None,
                Ruling::Doubtful | Ruling::Unconfirmed => Some(Class::Undecided),
                Ruling::Fell => Some(Class::Regression),
                // Their own controls will excuse them.
                Ruling::Drifted if cell.round.is_change && (cell.scenario.noisy || is_pooled) => {
                    None
                }
                Ruling::Drifted => Some(cell.class_beside_failing_control()),
            };
            cell.is_suspected |=
                !is_pooled && matches!(ruling, Ruling::Suspected | Ruling::Doubtful);
            cell.is_settled |= ruling == Ruling::Unconfirmed;
            if class.is_some() {
                (cell.class, cell.basis, cell.is_pooled) = (class, basis, is_pooled);
            } else if basis == Basis::Baseline && !cell.baseline().is_empty() {
                cell.basis = basis;
            }
        }
    }
}
