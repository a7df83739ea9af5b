//! The budget applied to logs.

use muster_guard::{Audit, Limit, Policy, Stop, audit, itemised_audit};
use muster_transcript::{Call, CallResult, Facts, Fingerprint, Turn};

/// A round for each mark. `x` fails, `.` succeeds, `=` succeeds as it did before, and `?` has no
/// result; `D` and `d` are discovery, failed and not; `r` is refused, `c` cancelled and `u` unknown.
fn turn(marks: &str) -> Turn {
    let call = |(model_round, mark)| {
        let arguments = if mark == '=' { "{}".into() } else { format!("[{model_round}]") };
        Call {
            tool: if matches!(mark, 'd' | 'D') { "tool_search" } else { "inspect" }.into(),
            result: match mark {
                'x' | 'D' => Some(CallResult::Failed { reason: "broke".into() }),
                'r' => Some(CallResult::Refused { reason: "denied".into() }),
                'c' => Some(CallResult::Cancelled { reason: "interrupted".into() }),
                'u' => Some(CallResult::Unknown),
                '.' | '=' | 'd' => Some(CallResult::Succeeded),
                _ => None,
            },
            fingerprint: Fingerprint::of(&arguments),
            arguments,
            model_round,
            ..Call::default()
        }
    };
    let calls = (1..).zip(marks.chars()).map(call).collect();
    Turn { calls, model_rounds: marks.len(), ..Turn::default() }
}

fn stop_of(policy: &str, turn: &Turn) -> Option<(usize, Limit)> {
    audit(&Policy::parse(policy).unwrap(), turn).stop.map(|stop| (stop.call, stop.limit))
}

fn stop(marks: &str) -> Option<(usize, Limit)> {
    stop_of("", &turn(marks))
}

#[test]
fn a_refusal_is_charged_and_a_call_with_no_known_outcome_is_not() {
    assert_eq!(stop("xrcu?dDr"), Some((8, Limit::Consecutive)));
    assert_eq!(audit(&Policy::default(), &turn("xrcccuuu")).failed, 2);
}

#[test]
fn calls_after_the_stop_are_still_counted() {
    let stop = Some(Stop { call: 2, limit: Limit::Consecutive });
    let policy = Policy::parse("budget.consecutive = 2").unwrap();
    assert_eq!(audit(&policy, &turn("xx.xx")), Audit { calls: 5, failed: 4, stop });
}

#[test]
fn a_turn_without_progress_stops_after_its_last_call_that_ran() {
    assert_eq!(stop(&"=".repeat(10)), None);
    assert_eq!(stop(&"=".repeat(14)), Some((10, Limit::NoProgress)));

    let answered = Turn { model_rounds: 11, ..turn(&"=".repeat(10)) };
    assert_eq!(stop_of("", &answered), Some((10, Limit::NoProgress)));
}

#[test]
fn a_log_that_hides_outcomes_or_arguments_is_not_taken_for_stuck() {
    assert_eq!(stop(&"u".repeat(30)), None);

    let mut results_alone = turn(&"=".repeat(30));
    results_alone.calls.iter_mut().for_each(|call| call.arguments.clear());
    assert_eq!(stop_of("", &results_alone), None);
}

#[test]
fn parallel_calls_are_one_round_and_retries_are_none() {
    let mut turn = Turn { model_rounds: 60, ..turn(&"=".repeat(30)) };
    turn.calls.iter_mut().for_each(|call| call.model_round = 20);
    assert_eq!(stop_of("", &turn), None);
}

#[test]
fn a_logged_failure_is_correctable_only_if_the_plan_was_at_fault() {
    let waits = |code: &str, facts: Facts| {
        let mut turn = turn("xxxx.");
        turn.calls[3].facts = Some(Box::new(Facts { code: Some(code.into()), ..facts }));
        assert_eq!(stop_of("", &turn), Some((4, Limit::Consecutive)));
        stop_of("budget.corrected_attempts = 2", &turn).is_none()
    };
    for code in ["invalid_request", "incomplete", "no_match", "selector_not_unique"] {
        assert!(waits(code, Facts::default()), "{code}");
    }
    assert!(!waits("visibility_mismatch", Facts::default()));
    assert!(!waits("no_match", Facts { page_errors: true, ..Facts::default() }));
    assert!(!waits("invalid_selector", Facts { blocked_requests: true, ..Facts::default() }));
}

#[test]
fn an_excuse_sees_as_much_of_a_command_as_the_excerpt_has() {
    let policy = "budget.total = 1\n[[excuses]]\ntool = 'inspect'\ncommand = '^rg \"tide'";
    for (arguments, is_excused) in [
        (r#"{"command": "rg \"tide\""}"#, true),
        (r#"{"id": "exec", "args": {"command": "rg \"tide\""}}"#, true),
        (r#"{"cmd": "rg \"tides and \u00…"#, true),
        (r#"{"command": ["bash", "-lc", "rg \"tides and…"#, true),
        (r#"{"command": "make && rg \"tide…"#, false),
        (r#"{"note": "a long one…"#, false),
    ] {
        let mut turn = turn("x");
        turn.calls[0].arguments = arguments.into();
        assert_eq!(stop_of(policy, &turn).is_none(), is_excused, "{arguments}");
    }
}

#[test]
fn an_itemised_audit_has_what_was_spent_after_each_call_up_to_the_stop() {
    let (policy, turn) = (Policy::default(), turn("x.dxxxx.."));

    let (itemised, spent) = itemised_audit(&policy, &turn);

    assert_eq!(itemised, audit(&policy, &turn));
    assert_eq!(
        Vec::from_iter(spent.iter().map(|it| (it.consecutive, it.total, it.no_progress))),
        [(1, 1, 1), (0, 1, 0), (0, 1, 1), (1, 2, 2), (2, 3, 3), (3, 4, 4), (4, 5, 5)]
    );
}
