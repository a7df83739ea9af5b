//! The limits, lanes, excuses and the corrected attempt.

use muster_guard::{
    Guard,
    Limit::{self, Consecutive, NoProgress, Total},
    Outcome, Policy, Round,
};
use serde_json::json;

use crate::bench::{Bench, CORRECTABLE, LANES};

fn stop(marks: &str) -> Option<(usize, Limit)> {
    stop_under("", marks)
}

fn stop_under(policy: &str, marks: &str) -> Option<(usize, Limit)> {
    Bench::new(policy, "").play(marks)
}

fn after(policy: &str, marks: &str) -> Bench {
    let mut bench = Bench::new(policy, "");
    bench.play(marks);
    bench
}

#[test]
fn the_fourth_failure_in_a_row_stops_the_turn() {
    assert_eq!(stop("xxx.xxx"), None);
    assert_eq!(stop(".xxxx"), Some((5, Consecutive)));
}

#[test]
fn the_twelfth_failure_stops_the_turn_however_they_are_spread() {
    assert_eq!(stop("xxx.xxx.xxx.xx."), None);
    assert_eq!(stop("xxx.xxx.xxx.xx.x"), Some((16, Total)));
}

#[test]
fn when_both_limits_are_reached_at_once_the_streak_is_named() {
    assert_eq!(stop("xxx.xxx.xx.xxxx"), Some((15, Consecutive)));
}

#[test]
fn a_stop_lasts_for_the_turn_and_no_longer() {
    let mut bench = after("", "xxxx");
    assert!(bench.mark('.').is_err());
    assert_eq!(bench.guard.stopped(), Some(Consecutive));

    bench.guard.begin_turn("go on");
    assert_eq!(bench.play("xxx."), None);
}

#[test]
fn a_call_counts_once() {
    let mut bench = after("", "xxx");
    bench.guard.after(Outcome::FAILED);
    assert_eq!(bench.guard.stopped(), None);
}

#[test]
fn the_ninth_round_without_progress_does_not_start() {
    assert_eq!(stop("dddddddd"), None);
    assert_eq!(stop("dddddddd."), Some((9, NoProgress)));
    assert_eq!(stop("ddddddd.dddddddd"), None);
}

#[test]
fn a_third_identical_success_ends_a_streak_but_is_no_progress() {
    assert_eq!(stop(&"=".repeat(11)), Some((11, NoProgress)));
    assert_eq!(stop("==xxx=xxx="), None);
    assert_eq!(stop_under("budget.identical = 3", &"=".repeat(12)), Some((12, NoProgress)));
}

#[test]
fn calls_are_identical_whatever_their_keys_order_or_wrapping() {
    let mut bench = Bench::new("[budget]\nno_progress = 1\nidentical = 1", "");
    bench.force("read", r#"{"a": 1, "b": 2}"#.parse().unwrap(), Outcome::Succeeded).unwrap();
    bench.guard.begin_round();
    let wrapped = r#"{"id": "openclaw:core:read", "args": {"b": 2, "a": 1}}"#;
    bench.force("tool_call", wrapped.parse().unwrap(), Outcome::Succeeded).unwrap();
    assert_ne!(bench.guard.begin_round(), Round::Tools);
}

#[test]
fn a_call_is_forgotten_after_128_others() {
    let repeat_after = |others| stop(&format!("=={}=dddddddd", ".".repeat(others)));
    assert_eq!(repeat_after(127), Some((138, NoProgress)));
    assert_eq!(repeat_after(128), None);
}

#[test]
fn a_running_process_is_progress_however_often_it_is_polled() {
    assert_eq!(stop(&"r".repeat(40)), None);
}

#[test]
fn discovery_changes_nothing_unless_it_fails() {
    assert_eq!(stop("xxdxx"), Some((5, Consecutive)));
    assert_eq!(stop("xDDx"), Some((4, Consecutive)));
    assert_eq!(stop_under("budget.discovery = ['read']", "WW.WW"), Some((5, Consecutive)));
}

#[test]
fn four_failures_close_a_lane_and_the_turn_goes_on() {
    let mut bench = after(LANES, "WWeWxW");
    assert_eq!(bench.guard.stopped(), None);
    assert!(bench.mark('w').unwrap_err().starts_with("Not written."));
    assert!(bench.mark('.').is_ok() && bench.mark('e').is_ok());
    assert!(bench.mark('p').unwrap_err().starts_with("Not run."));
}

#[test]
fn a_success_in_a_lane_ends_its_streak_and_the_common_one() {
    let mut bench = after(LANES, "WWWxxxwWWWxxx");
    assert_eq!(bench.guard.stopped(), Some(Total));
    bench = after(LANES, "WWWxxxwWxx");
    assert!(bench.mark('w').is_ok());
}

#[test]
fn the_turn_stops_when_both_lanes_have_closed() {
    assert_eq!(stop_under(LANES, "WWWW.EEEE"), Some((9, Consecutive)));
}

#[test]
fn a_closed_lane_still_allows_lookups_and_polling() {
    let mut bench = after(LANES, "rWWWW");
    assert!(bench.mark('d').is_ok());
    assert!(bench.fresh("process", Outcome::Succeeded).is_ok());
    assert!(bench.mark('w').is_err());
    assert!(after(LANES, "WWWW").fresh("process", Outcome::Succeeded).is_err());
}

#[test]
fn only_a_failure_that_matches_all_of_an_excuse_is_excused() {
    let policy = "[budget]\nconsecutive = 1\n\
                  [[excuses]]\ntool = 'exec'\nexit_code = 1\ncommand = '^(grep|rg) '";
    let stops = |tool, command, exit_code| {
        let mut bench = Bench::new(policy, "");
        let how = Outcome::Failed { correctable: false, exit_code };
        bench.force(tool, json!({"command": command}), how).unwrap();
        bench.guard.stopped().is_some()
    };
    assert!(!stops("exec", json!("rg tide"), Some(1)));
    assert!(!stops("exec", json!(["bash", "-lc", "grep tide notes"]), Some(1)));
    assert!(stops("exec", json!("rg ("), Some(2)));
    assert!(stops("exec", json!("rg tide"), None));
    assert!(stops("exec", json!("make"), Some(1)));
    assert!(stops("shell", json!("rg tide"), Some(1)));
}

#[test]
fn an_excused_failure_does_not_end_a_streak() {
    assert_eq!(stop_under("[[excuses]]\ntool = 'write'", "xxxWx"), Some((5, Consecutive)));
}

#[test]
fn a_correctable_fourth_failure_is_forgiven_by_a_passing_check() {
    assert_eq!(stop("xxxcpxxx"), None);
    assert_eq!(stop("xxxcddp"), None);
    assert_eq!(stop("cccf"), Some((4, Consecutive)));
}

#[test]
fn anything_else_lands_the_waiting_charge() {
    for next in ["c", "f", "x", ".", "w", "D"] {
        assert_eq!(stop(&format!("xxxc{next}")), Some((5, Consecutive)), "{next}");
    }
}

#[test]
fn a_turn_gets_two_corrected_attempts() {
    let policy = "budget.total = 99";
    assert_eq!(stop_under(policy, "xxxcpxxxcpxxxc"), Some((14, Consecutive)));
}

#[test]
fn the_total_does_not_wait() {
    assert_eq!(stop("xxx.xxx.xx.xxxc"), Some((15, Total)));
}

#[test]
fn only_an_inspection_is_correctable() {
    let mut bench = after("", "xxx");
    bench.fresh("read", CORRECTABLE).unwrap();
    assert_eq!(bench.guard.stopped(), Some(Consecutive));
}

#[test]
fn a_charge_that_waits_in_a_lane_closes_only_that_lane() {
    let mut bench = after(LANES, "fffc.");
    assert_eq!(bench.guard.stopped(), None);
    assert!(bench.mark('p').is_err());
    assert!(after(LANES, "fffcp").mark('p').is_ok());
}

#[test]
fn a_guard_for_logs_waits_only_if_the_policy_says_so() {
    let stop = |policy| {
        let mut bench = Bench::new("", "");
        bench.guard = Guard::auditing(Policy::parse(policy).unwrap());
        bench.play("xxxcp")
    };
    assert_eq!(stop(""), Some((4, Consecutive)));
    assert_eq!(stop("budget.corrected_attempts = 1"), None);
    assert_eq!(stop_under("budget.corrected_attempts = 0", "xxxcp"), Some((4, Consecutive)));
}

#[test]
fn the_forecast_knows_each_way_in_which_a_failure_ends_things() {
    let ends = |policy, marks| {
        let guard = after(policy, marks).guard;
        (guard.failure_ends("inspect", false), guard.failure_ends("inspect", true))
    };
    assert_eq!(ends("", "xx"), (false, false));
    assert_eq!(ends("", "xxx"), (true, false));
    assert_eq!(ends("", "xxxc"), (true, true));
    assert_eq!(ends("", "xxx.xxx.xxx.xx."), (true, true));
    assert_eq!(ends("", "ddddddd"), (false, false));
    assert_eq!(ends("", "dddddddd"), (true, true));
    assert_eq!(ends(LANES, "xxx"), (false, false));
    assert_eq!(ends(LANES, "WWW"), (true, false));
}
