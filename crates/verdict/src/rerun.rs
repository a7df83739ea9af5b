//! Spends one scenario's allowance on the reruns that are wanted most.

use std::cmp::Reverse;

use muster_protocol::Outcome;

use crate::{
    cascade::Standing,
    case::{Case, Wish},
    round::Scenario,
    settle::straight_failures,
};

/// The cells to run next.
pub(crate) fn wave(scenario: &Scenario, cases: &[Case], standings: &[Standing]) -> Vec<usize> {
    if scenario.is_final {
        return Vec::new();
    }
    let mut wishes: Vec<(Wish, &Case)> = (cases.iter())
        .filter_map(|case| Some((case.wish.or_else(|| unproven(case, standings))?, case)))
        .filter(|(_, case)| case.can_rerun())
        .collect();
    wishes.sort_by_key(|(wish, case)| (*wish, Reverse(case.seen.failures)));

    // An allowance spread over many failing hosts would settle none of them, so each one that is
    // asked for sets aside what settling it may take.
    let mut left = scenario.reruns_left;
    let mut cells = Vec::new();
    for (_, case) in wishes {
        let may_take = if case.has_only_failed() {
            straight_failures(scenario).saturating_sub(case.seen.failures).max(1)
        } else {
            1
        };
        if left >= may_take || left > 0 && cells.is_empty() {
            cells.push(case.index);
            left = left.saturating_sub(may_take);
        }
    }
    cells
}

/// A cell with no result, because it was held back or met an error, wants a turn once its
/// prerequisites are settled as passed.
fn unproven(case: &Case, standings: &[Standing]) -> Option<Wish> {
    let is_clear = |&before: &usize| {
        matches!(standings[before].outcome, Some(Outcome::Passed | Outcome::Skipped))
    };
    let before = &case.cell.prerequisites;
    let lacks_result = match standings[case.index].outcome {
        None => !before.is_empty(),
        Some(outcome) => outcome == Outcome::Error,
    };
    (lacks_result && before.iter().all(is_clear)).then_some(Wish::Pass)
}
