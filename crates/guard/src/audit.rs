//! Runs a logged turn through the guard, to see where it would have been stopped.

use muster_transcript::Turn;

use crate::{Budget, Guard, Limit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Audit {
    pub calls: usize,
    /// Every failed call in the turn, also those after the stop.
    pub failed: usize,
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The call that used up the budget, counted from 1.
    pub call: usize,
    pub limit: Limit,
}

pub fn audit(budget: Budget, turn: &Turn) -> Audit {
    let mut guard = Guard::new(budget);
    Audit {
        calls: turn.calls.len(),
        failed: turn.calls.iter().filter(|call| call.failure().is_some()).count(),
        stop: (1..).zip(&turn.calls).find_map(|(number, call)| {
            guard.observe(call).map(|limit| Stop { call: number, limit })
        }),
    }
}

#[cfg(test)]
mod tests {
    use muster_transcript::{Call, CallResult};

    use super::*;

    /// `x` fails, `.` succeeds and `?` has no result; `D` and `d` are discovery, failed and not;
    /// `r` is refused, `c` cancelled and `u` unknown.
    fn turn(marks: &str) -> Turn {
        let call = |mark| Call {
            tool: if matches!(mark, 'd' | 'D') { "tool_search" } else { "write" }.into(),
            result: match mark {
                'x' | 'D' => Some(CallResult::Failed { reason: "broke".into() }),
                'r' => Some(CallResult::Refused { reason: "denied".into() }),
                'c' => Some(CallResult::Cancelled { reason: "interrupted".into() }),
                'u' => Some(CallResult::Unknown),
                '.' | 'd' => Some(CallResult::Succeeded),
                _ => None,
            },
            ..Call::default()
        };
        Turn { calls: marks.chars().map(call).collect(), ..Turn::default() }
    }

    fn stop(marks: &str) -> Option<(usize, Limit)> {
        audit(Budget::default(), &turn(marks)).stop.map(|stop| (stop.call, stop.limit))
    }

    #[test]
    fn the_fourth_failure_in_a_row_stops_the_turn() {
        assert_eq!(stop("xxx.xxx"), None);
        assert_eq!(stop(".xxxx"), Some((5, Limit::Consecutive)));
    }

    #[test]
    fn the_twelfth_failure_stops_the_turn_however_they_are_spread() {
        assert_eq!(stop("xxx.xxx.xxx.xx."), None);
        assert_eq!(stop("xxx.xxx.xxx.xx.x"), Some((16, Limit::Total)));
    }

    #[test]
    fn when_both_limits_are_reached_at_once_the_streak_is_named() {
        assert_eq!(stop("xxx.xxx.xx.xxxx"), Some((15, Limit::Consecutive)));
    }

    #[test]
    fn successful_discovery_and_unanswered_calls_change_nothing() {
        assert_eq!(stop("xxdx?x"), Some((6, Limit::Consecutive)));
        assert_eq!(stop("dddd????"), None);
    }

    #[test]
    fn a_refusal_is_charged_and_a_cancelled_or_unknown_result_changes_nothing() {
        assert_eq!(stop("xrcuxr"), Some((6, Limit::Consecutive)));
        assert_eq!(audit(Budget::default(), &turn("xrcccuuu")).failed, 2);
    }

    #[test]
    fn failed_discovery_is_a_failure_like_any_other() {
        assert_eq!(stop("xDDx"), Some((4, Limit::Consecutive)));
    }

    #[test]
    fn calls_after_the_stop_are_still_counted() {
        let stop = Some(Stop { call: 2, limit: Limit::Consecutive });
        let budget = Budget { consecutive: 2, total: 3 };
        assert_eq!(audit(budget, &turn("xx.xx")), Audit { calls: 5, failed: 4, stop });
    }

    #[test]
    fn a_budget_of_zero_stops_at_the_first_failure() {
        let budget = Budget { consecutive: 4, total: 0 };
        assert_eq!(audit(budget, &turn("..x")).stop, Some(Stop { call: 3, limit: Limit::Total }));
    }

    #[test]
    fn a_success_does_not_lift_a_stop() {
        let mut guard = Guard::new(Budget::default());
        let last = turn("xxxx.").calls.iter().map(|call| guard.observe(call)).last();
        assert_eq!(last, Some(Some(Limit::Consecutive)));
    }
}
