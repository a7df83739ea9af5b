//! Tests the latest first attempts for slow decay, which a moving baseline would follow down.

use crate::{
    assessed::{Assessed, MAX_BORROWED},
    falls::{apply, is_widespread, share_last_good},
    finding::Basis,
    model::{ByFall, Model, Sample},
    pool::Pool,
    rate::Tally,
    sequential::Test,
};

/// Decay shows while it is still shallow, and in a pool sooner than in one task.
const OF_TASK: ByFall = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0];
const OF_POOL: ByFall = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0];
/// The same first attempts are tested round after round, so decay has a higher bar by this much.
const MARGIN: f64 = 10.0;

pub(crate) fn test(pool: &mut Pool, cells: &mut [Assessed]) {
    let hosts: Vec<_> = pool.hosts.iter().map(|host| samples(host, cells)).collect();
    let hosts: Vec<_> = hosts.into_iter().filter(|host| !host.is_empty()).collect();
    let indices: Vec<Vec<_>> = hosts.iter().map(|it| it.iter().map(|it| it.0).collect()).collect();
    if pool.is_pooled() && is_widespread(&indices, cells) {
        let test = pool.pooled_test(&hosts, &vec![OF_POOL; hosts.len()]);
        rule(test, &mut pool.model, cells);
    }
    for task in 0..pool.tasks.len() {
        let mut hosts = samples(&pool.tasks[task], cells);
        let is_lower = |&(index, sample): &(usize, Sample)| {
            cells[index].has_failed() && sample.seen.mean() < sample.history.mean()
        };
        // Most tasks stop here, short of the arithmetic.
        if hosts.iter().any(is_lower) {
            let fleet: Tally = hosts.iter().map(|(_, sample)| sample.history).sum();
            for (_, sample) in &mut hosts {
                sample.peers = (fleet - sample.history).at_most(MAX_BORROWED);
            }
            let test = pool.lone_test(&hosts, &OF_TASK);
            rule(test, &mut pool.model, cells);
        }
    }
}

/// Of the cells that have a reference, and that no other test has anything to say of.
fn samples(indices: &[usize], cells: &[Assessed]) -> Vec<(usize, Sample)> {
    let sample = |&index: &usize| {
        let cell = &cells[index];
        let is_free = cell.class.is_none() && !cell.is_suspected && cell.past.open.is_none();
        (is_free && !cell.round.is_change && !cell.seen.is_empty()).then_some(())?;
        let (history, _) = cell.past.reference();
        let sample =
            Sample { history, control: cell.control, seen: cell.recent(), ..Sample::default() };
        (history.passes > 0).then_some((index, sample))
    };
    indices.iter().filter_map(sample).collect()
}

/// No rerun adds to first attempts, so this test only waits for its bar, and then for controls.
fn rule(test: Test, model: &mut Model, cells: &mut [Assessed]) {
    let max_runs = if test.is_pooled { test.max_runs } else { 0 };
    let test = Test { bar: test.bar * MARGIN, clear: f64::INFINITY, max_runs, ..test };
    if !test.has_moved() {
        return;
    }
    for group in &test.groups {
        let members = Vec::from_iter(group.members.iter().map(|&(index, _)| index));
        members.iter().for_each(|&it| cells[it].last_good = cells[it].past.reference().1);
        share_last_good(&members, cells);
    }
    let rulings = test.run(model, cells);
    apply(&test, &rulings, Basis::Decay, cells);
}
