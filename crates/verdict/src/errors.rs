//! Errors that persist on a change, while its base works on that host, are the change's failure.

use std::collections::HashSet;

use muster_protocol::{Class, Outcome};

use crate::{
    assessed::{Assessed, MAX_ERRORS, RerunReason},
    finding::Basis,
    pool::grouped,
    signature::mask,
};

/// Of a host's cells with the same error, the base is run on this many.
const PROBES: usize = 3;

/// Gives the hosts whose faults may have passed, and that should be given their jobs again.
pub(crate) fn settle(cells: &mut [Assessed]) -> Vec<usize> {
    let troubled = cells.iter().filter(|cell| cell.round.is_change && error_of(cell).is_some());
    let has_recovered = |cell: &&Assessed| {
        let first = cell.cell.attempts.iter().take_while(|it| it.outcome == Outcome::Error);
        cell.cell.control.is_followed && !cell.seen.is_empty() && first.count() >= MAX_ERRORS
    };
    let recovered =
        HashSet::<_>::from_iter(cells.iter().filter(has_recovered).map(|it| it.cell.host));
    let mut retries = Vec::new();
    for ((host, _), alike) in grouped(troubled, |it| (it.cell.host, error_of(it).map(mask))) {
        // The first cell to be tried again has shown that it was an outage.
        let is_owed = |cell: &Assessed| recovered.contains(&host) && cell.errors() == MAX_ERRORS;
        if alike.iter().any(|&index| is_owed(&cells[index])) {
            alike.iter().for_each(|&index| try_again(&mut cells[index]));
            continue;
        }
        let probes = probes(&alike, cells);
        let working: Vec<usize> =
            probes.iter().copied().filter(|&it| base_works(&cells[it])).collect();
        // The host may have recovered just as the base came to it, so the change gets another try.
        if working.iter().any(|&index| cells[index].cell.control.is_followed) {
            for index in alike {
                let cell = &mut cells[index];
                if cell.control_errors() == 0 {
                    (cell.class, cell.basis) = (Some(Class::Regression), Basis::Errors);
                }
            }
        } else if let Some(&index) = working.first() {
            match cells[index].host.fault {
                Some(_) => retries.push(host),
                None => try_again(&mut cells[index]),
            }
        } else {
            for index in probes {
                cells[index].ask_for_first_control();
            }
        }
    }
    retries.dedup();
    retries
}

fn try_again(cell: &mut Assessed) {
    (cell.basis, cell.wish) = (Basis::Errors, Some(RerunReason::Pass));
}

/// Those that have given a result before if there are any, and from all along the line.
fn probes(alike: &[usize], cells: &[Assessed]) -> Vec<usize> {
    let tried = Vec::from_iter(alike.iter().copied().filter(|&it| !cells[it].history.is_empty()));
    let from = if tried.is_empty() { alike } else { &tried };
    let mut probes =
        Vec::from_iter((0..PROBES).map(|at| from[at * (from.len() - 1) / (PROBES - 1)]));
    probes.dedup();
    probes
}

/// Why the cell has no result, if that has lasted and a commit could be the cause.
pub(crate) fn error_of<'a>(cell: &Assessed<'a>) -> Option<&'a str> {
    let has_result = !cell.seen.is_empty() || cell.known.is_some();
    if has_result || cell.starved || cell.cell.skipped.is_some() || cell.scenario.is_final {
        return None;
    }
    match &cell.host.fault {
        Some(fault) => cell.host.failed_a_command.then_some(fault),
        None if cell.errors() < MAX_ERRORS => None,
        None => Some(cell.cell.attempts.first()?.reason.as_deref().unwrap_or_default()),
    }
}

/// An agent that gets as far as failing its task has reached its model.
fn base_works(cell: &Assessed) -> bool {
    cell.control.passes > 0 || cell.scenario.noisy && !cell.control.is_empty()
}
