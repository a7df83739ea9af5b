//! The least that a set must do on a host, whatever its history: pass something, and meet its
//! `min_score`.

use muster_protocol::Class;

use crate::{
    assessed::{Assessed, Controls, RerunReason},
    pool::Pool,
    rate::Tally,
    score::{scored, scored_control},
};

/// A set that is below its floor on one host.
pub(crate) struct Shortfall {
    pub set: usize,
    pub class: Class,
    /// The indices of its cells there.
    pub cells: Vec<usize>,
    /// Of first attempts.
    pub score: Tally,
    pub control: Tally,
}

pub(crate) fn shortfalls(pool: &Pool, cells: &mut [Assessed]) -> Vec<Shortfall> {
    let Some(set) = pool.set else { return Vec::new() };
    let passes_somewhere = pool.hosts.iter().flatten().any(|&index| cells[index].seen.passes > 0);
    (pool.hosts.iter())
        .filter_map(|host| {
            let counts = cells[host[0]].host.required || !passes_somewhere;
            counts.then(|| shortfall(set, host, cells)).flatten()
        })
        .collect()
}

fn shortfall(set: usize, host: &[usize], cells: &mut [Assessed]) -> Option<Shortfall> {
    let round = cells[host[0]].round;
    let members = || host.iter().map(|&index| &cells[index]);
    let is_pending =
        |cell: &Assessed| cell.cell.attempts.is_empty() && scored(cell, cells).is_empty();
    let is_ordinary =
        |cell: &Assessed| cell.is_chosen() && !cell.history.is_empty() && cell.history.passes == 0;
    // A fall of the whole set already says more than this would.
    if members().any(|cell| cell.is_pooled || is_pending(cell))
        || members().all(|cell| cell.seen.is_empty() && cell.known.is_none())
        || members().all(is_ordinary)
    {
        return None;
    }

    let score: Tally = members().map(|cell| scored(cell, cells)).sum();
    let min_score = round.sets[set].min_score.filter(|_| !round.sets[set].is_narrowed);
    let is_low = |score: Tally| min_score.is_some_and(|min| score.mean() < min);
    let has_pass = members().any(|cell| cell.seen.passes > 0);
    if has_pass && !is_low(score) {
        return None;
    }

    let control: Tally =
        members().filter(|_| round.is_change).map(|it| scored_control(it, cells)).sum();
    let likeliest = (members().filter(|cell| cell.baseline().passes > 0 && !cell.seen.is_empty()))
        .max_by(|a, b| (a.baseline() + a.seen).mean().total_cmp(&(b.baseline() + b.seen).mean()));
    let class = match likeliest.filter(|_| !is_low(score)) {
        // A small set can fail throughout by chance, which its cases' own tests will tell.
        Some(_) if members().any(|cell| cell.class.is_some()) => return None,
        Some(&Assessed { index, .. }) => {
            cells[index].wish = Some(RerunReason::Pass);
            Class::Undecided
        }
        None if round.is_change => beside_base(host, control.passes == 0 || is_low(control), cells),
        None if members().any(|cell| cell.class == Some(Class::Drift)) => return None,
        None => Class::Failing,
    };
    Some(Shortfall { set, class, cells: host.to_vec(), score, control })
}

fn beside_base(host: &[usize], is_base_short: bool, cells: &mut [Assessed]) -> Class {
    let mut is_waiting = false;
    for &index in host {
        is_waiting |= cells[index].ask_for_first_control();
    }
    let members = || host.iter().map(|&index| &cells[index]);
    if is_waiting {
        Class::Undecided
    } else if members().any(|cell| !cell.control.is_empty()) {
        if is_base_short { Class::Inherited } else { Class::Failing }
    } else if members().any(|it| it.controls() == Controls::Spent || it.control_errors() > 0) {
        Class::Undecided
    } else {
        Class::Failing
    }
}
