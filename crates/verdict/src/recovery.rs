//! Decides whether an open regression is mended on a host.

use muster_protocol::Class;

use crate::{
    assessed::{Assessed, RerunReason},
    finding::Basis,
    history::Open,
    model::{ByFall, LEFT, Sample},
    pool::Pool,
    rate::Tally,
    sequential::{best, can_rerun, candidates},
};

/// The likelihood ratio, for the old rate against a fallen one, that mends.
const MENDED: f64 = 100.0;
/// The ratio at which the round stops looking for a recovery.
const STILL_FALLEN: f64 = 1.0 / 30.0;
/// This many passes with no failure mend a total fall of a scenario that is not noisy, and fewer
/// mend nothing.
const MIN_PASSES: u32 = 3;
/// A task's fall is taken to have left at most this much of the old rate, so that the two differ.
const SHALLOWEST: f64 = 0.8;
/// How likely each depth is for a pool. A shallow fall must not pass for a mended one.
const POOL_DEPTHS: ByFall = [1.0, 1.0, 1.0, 1.0, 1.0, 3.0, 2.0, 0.0];

pub(crate) fn review(pool: &mut Pool, cells: &mut [Assessed]) {
    for host in 0..pool.hosts.len() {
        let mut pooled = Vec::new();
        for at in 0..pool.hosts[host].len() {
            let cell = &mut cells[pool.hosts[host][at]];
            let Some(open) = cell.past.open.filter(|_| cell.class.is_none()) else { continue };
            // An optional host that is away does not hold the verdict.
            let is_away = !cell.host.required && cell.seen.is_empty() && cell.known.is_none();
            if is_away || open.pooled && cell.is_chosen() && !cell.round.is_change {
                continue;
            }
            cell.hopeful = open.hopeful + cell.seen;
            if open.pooled && !cell.round.is_change {
                pooled.push(cell.index);
            } else if !open.pooled {
                review_task(pool, cell, open);
            }
            // A change may mend what is broken on the branch, but does not have to. If it fails
            // there, only a control can speak for its base.
            if cell.round.is_change && !cell.is_mended {
                (cell.class, cell.basis, cell.history) = (None, Basis::Results, Tally::default());
                cell.wish = cell.wish.filter(|_| !cell.has_failed());
            }
        }
        if !pooled.is_empty() {
            review_pool(pool, &pooled, cells);
        }
    }
}

fn review_task(pool: &mut Pool, cell: &mut Assessed, open: &Open) {
    let before =
        if open.before.passes > 0 { open.before } else { Tally { passes: 1, failures: 0 } };
    let ratio = likelihood_ratio(pool.model.rate_after(before), open, cell.hopeful);
    let was_total = !pool.noisy && !open.slow && open.fallen.passes == 0;
    let convincing = ratio >= MENDED || was_total && cell.hopeful.failures == 0;
    conclude(cell, convincing && cell.hopeful.passes >= MIN_PASSES && cell.seen.passes > 0, ratio);
    if !cell.is_mended && ratio > STILL_FALLEN && !cell.seen.is_empty() {
        cell.wish = Some(RerunReason::Recovery);
    }
}

/// The old rate must beat both a typical fall and the one that was seen.
fn likelihood_ratio(healthy: f64, open: &Open, seen: Tally) -> f64 {
    let against = |rate: f64| {
        let [pass, failure] = [rate / healthy, (1.0 - rate) / (1.0 - healthy)].map(f64::ln);
        (f64::from(seen.passes) * pass + f64::from(seen.failures) * failure).exp()
    };
    let as_seen = open.fallen.mean().clamp(healthy * LEFT[0], healthy * SHALLOWEST);
    let as_seen = if open.slow { healthy * SHALLOWEST } else { as_seen };
    let typical = &LEFT[..4];
    let typical = typical.iter().map(|left| against(healthy * left) / typical.len() as f64);
    1.0 / against(as_seen).max(typical.sum())
}

fn review_pool(pool: &mut Pool, members: &[usize], cells: &mut [Assessed]) {
    let sample = |&index: &usize| {
        let Assessed { history, hopeful, .. } = cells[index];
        (index, Sample { history, seen: hopeful, ..Sample::default() })
    };
    let test = pool.pooled_test(&[members.iter().map(sample).collect()], &[POOL_DEPTHS]);
    let ratio = 1.0 / test.factor();
    let seen: Tally = members.iter().map(|&index| cells[index].seen).sum();
    for &index in members {
        let cell = &mut cells[index];
        conclude(cell, ratio >= MENDED && seen.passes > 0, ratio);
        cell.is_pooled = !cell.is_mended;
    }
    if (STILL_FALLEN..MENDED).contains(&ratio) && (1..test.max_runs).contains(&seen.runs()) {
        let runs = candidates(&test.groups[0], cells, 1.0, can_rerun, |worth| worth.rerun);
        for index in best(runs, (MENDED / ratio).ln().max(1.0) / 2.0) {
            cells[index].wish = Some(RerunReason::Recovery);
        }
    }
}

fn conclude(cell: &mut Assessed, is_mended: bool, ratio: f64) {
    cell.is_mended = is_mended;
    if !is_mended {
        (cell.class, cell.basis) = (Some(Class::Regression), Basis::Open);
        // Carrying hope forward lets a branch mend even when it allows few reruns, or none.
        cell.hopeful = if ratio > 1.0 { cell.hopeful } else { Tally::default() };
    }
}
