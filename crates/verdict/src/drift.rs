//! On the branch, keeps a changed host from hiding a commit's own break, or using up its reruns.

use muster_protocol::Class;

use crate::{
    assessed::{Assessed, Controls},
    falls,
    pool::Pool,
};

/// A cell that had only ever passed has drifted after this many failures with no pass, of which
/// so many must be controls, unless the last good commit is this one.
const STOPPED: (u32, u32) = (12, 3);

/// Tests each task, and with them the solid ones of a drifted pool that fail while their controls
/// pass. Those of these that the test finds nothing against stay part of the drift.
pub(crate) fn test_tasks_despite_drift(pool: &mut Pool, cells: &mut [Assessed]) {
    let is_spared = |cell: &Assessed| {
        let has_drifted = cell.is_pooled && cell.class == Some(Class::Drift);
        let is_solid = cell.baseline().failures == 0 && !cell.history.is_empty();
        has_drifted && is_solid && cell.control.passes > 0 && cell.has_only_failed()
    };
    let members = pool.tasks.iter().flatten().copied();
    let spared = Vec::from_iter(members.filter(|&index| is_spared(&cells[index])));
    for &index in &spared {
        (cells[index].class, cells[index].is_pooled) = (None, false);
    }
    falls::test_tasks(pool, cells);
    for index in spared {
        let cell = &mut cells[index];
        if matches!(cell.class, None | Some(Class::Drift)) {
            (cell.class, cell.is_pooled) = (Some(Class::Drift), true);
        }
    }
}

/// Against a short history a test may spend every rerun on these, though no commit can be blamed.
pub(crate) fn settle_stopped(pool: &Pool, cells: &mut [Assessed]) {
    let (failures, controls) = STOPPED;
    for &index in pool.tasks.iter().flatten() {
        let cell = &mut cells[index];
        let now = cell.seen + cell.control;
        if matches!(cell.class, None | Some(Class::Undecided))
            && !(cell.round.is_change || cell.is_pooled || cell.history.is_empty())
            && (cell.history.failures, now.passes) == (0, 0)
            && now.failures >= failures
            && (cell.control.failures >= controls || cell.controls() == Controls::SameCommit)
        {
            (cell.class, cell.wish, cell.wants_control) = (Some(Class::Drift), None, false);
        }
    }
}
