//! Green means proven: whatever gates the commit must have been seen to pass, or be excused.

use muster_protocol::{Class, DEPLOY, Outcome, Verdict};

use crate::{
    assessed::Assessed, cascade::CellStatus, finding::Finding, floor::Shortfall, pool::Pool,
};

pub(crate) fn verdict(
    pools: &[Pool],
    cells: &[Assessed],
    statuses: &[CellStatus],
    shortfalls: &[Shortfall],
) -> Verdict {
    let shortfalls = || shortfalls.iter().filter(|short| cells[short.cells[0]].scenario.gate);
    let gating = || cells.iter().filter(|cell| cell.scenario.gate);
    let mut classes = gating().filter_map(|it| it.class).chain(shortfalls().map(|it| it.class));
    if classes.any(fails_verdict) {
        return Verdict::Failed;
    }

    let is_proven = |cell: &Assessed| is_proven(cell, cells, statuses);
    let is_acceptable = |cell: &Assessed| {
        let status = &statuses[cell.index];
        let root = &cells[status.root.unwrap_or(cell.index)];
        // A failure counts on any host, unless it is the host that changed.
        let is_the_hosts =
            status.outcome != Some(Outcome::Failed) || root.class == Some(Class::Drift);
        status.outcome == Some(Outcome::Skipped)
            || is_proven(cell)
            || is_the_hosts && !cell.host.required
    };
    let mut tasks = pools.iter().filter(|pool| pool.gate).flat_map(|pool| &pool.tasks);
    // A host that already has the commit does not deploy it.
    let all_ran = tasks.all(|task| {
        cells[task[0]].scenario.name == DEPLOY || task.iter().any(|&it| is_proven(&cells[it]))
    });
    let all_proven = all_ran && gating().all(is_acceptable) && shortfalls().next().is_none();
    let anything_ran = statuses.iter().any(CellStatus::ran);
    if all_proven && anything_ran { Verdict::Qualified } else { Verdict::Inconclusive }
}

/// The verdict of the outcomes, with what the gated measures add.
pub(crate) fn with_costs(verdict: Verdict, costs: &[Finding]) -> Verdict {
    let gating = || costs.iter().filter(|finding| finding.gate == Some(true));
    match verdict {
        _ if gating().any(|finding| fails_verdict(finding.class)) => Verdict::Failed,
        Verdict::Qualified if gating().next().is_some() => Verdict::Inconclusive,
        verdict => verdict,
    }
}

pub(crate) fn fails_verdict(class: Class) -> bool {
    matches!(class, Class::Regression | Class::Failing | Class::Costlier)
}

fn is_proven(cell: &Assessed, cells: &[Assessed], statuses: &[CellStatus]) -> bool {
    let status = &statuses[cell.index];
    let root = &cells[status.root.unwrap_or(cell.index)];
    let root_standing = &statuses[root.index];
    // A case that fails is part of its set's score, and so is what it blocks.
    let is_scored = root.is_case()
        && root_standing.is_root_failure()
        && matches!(root.class, None | Some(Class::Inherited));
    // After a failed deployment nothing at all was tried, whoever is at fault.
    let is_allowed = cell.scenario.allow_blocked && root.scenario.name != DEPLOY;
    // One that ran anyway was not blocked, so its failure must be the base's too.
    let is_new = status.outcome == Some(Outcome::Failed)
        && !cell.cell.attempts.iter().any(|attempt| attempt.is_as_on_base);
    status.outcome == Some(Outcome::Passed)
        || is_scored
        || root_standing.is_excused()
        || root_standing.is_inherited() && (root.index == cell.index || is_allowed && !is_new)
}
