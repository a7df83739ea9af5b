//! Settles a cell that fails time after time, where there is no pass rate to test it against.

use muster_protocol::Class;

use crate::assessed::{Assessed, Controls};

/// With this many runs that went both ways, even a scenario that is not noisy has a pass rate.
const KNOWN_RATE: u32 = 10;
/// A cell that once passed has stopped doing so after this many rounds.
const LONG_FAILING: usize = 20;

/// Whether the cell is expected to pass every time, and did not pass once.
pub(crate) fn applies_to(cell: &Assessed) -> bool {
    let baseline = cell.baseline();
    let has_rate = baseline.runs() >= KNOWN_RATE && baseline.passes > 0 && baseline.failures > 0;
    cell.has_only_failed() && !cell.scenario.noisy && !cell.is_case() && !has_rate
}

/// How many failures with no pass settle a cell, if any number does.
pub(crate) fn failures_needed(cell: &Assessed) -> Option<u32> {
    let most: u32 = if cell.scenario.noisy { 8 } else { 3 };
    if cell.scenario.is_final || is_long_failing(cell) {
        Some(1)
    } else if !cell.has_passed_before() {
        // Each round in which it never passed counts as one of them.
        Some(most.saturating_sub(cell.history.runs()).max(1))
    } else if cell.scenario.noisy {
        None
    } else {
        let rounds_failed = if cell.history.passes == 0 { cell.history.runs() } else { 0 };
        applies_to(cell).then(|| most.saturating_sub(rounds_failed).max(1))
    }
}

fn is_long_failing(cell: &Assessed) -> bool {
    cell.past.latest(LONG_FAILING).failures as usize == LONG_FAILING && cell.control.passes == 0
}

/// Settles one scenario's cells.
pub(crate) fn settle(task: &[usize], cells: &mut [Assessed]) {
    let open = |cell: &Assessed| {
        (cell.class.is_none() && cell.has_only_failed()).then(|| failures_needed(cell)).flatten()
    };
    for &index in task {
        let cell = &mut cells[index];
        if let Some(needed) = open(cell).filter(|&needed| cell.seen.failures >= needed) {
            blame(cell, needed);
        }
    }
    // Once one host has settled the matter, others that have only failed need not prove it again.
    let any = |class| task.iter().any(|&index| cells[index].class == Some(class));
    let (regression, failing) = (any(Class::Regression), any(Class::Failing));
    for &index in task {
        let cell = &mut cells[index];
        if let Some(needed) = open(cell)
            && (regression && !cell.scenario.noisy || failing && !cell.has_passed_before())
        {
            blame(cell, needed);
        }
    }
}

/// A control that passes once blames the commit, and one that fails `needed` times does not.
fn blame(cell: &mut Assessed, needed: u32) {
    let is_long_failing = is_long_failing(cell);
    let unaided = if cell.has_passed_before() && !is_long_failing {
        Class::Regression
    } else {
        Class::Failing
    };
    cell.is_settled = true;
    cell.class = Some(if cell.control.passes > 0 {
        Class::Regression
    } else if cell.control.failures >= needed {
        cell.class_beside_failing_control()
    } else if is_long_failing && !cell.round.is_change {
        unaided
    } else {
        match cell.controls() {
            Controls::Available => {
                cell.wants_control = true;
                Class::Undecided
            }
            Controls::SameCommit => Class::Drift,
            Controls::Spent if cell.control.failures > 0 => cell.class_beside_failing_control(),
            Controls::Spent => Class::Undecided,
            Controls::Impossible => unaided,
        }
    });
}
