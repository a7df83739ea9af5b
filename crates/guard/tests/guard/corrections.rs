//! Slips that are pointed out for free.

use muster_guard::{Guard, Outcome::Succeeded, Policy};
use serde_json::{Value, json};

use crate::bench::Bench;

const STRICT: &str = "budget.consecutive = 1";

fn slips() -> [(&'static str, Value); 3] {
    [
        ("process", json!({"action": "poll"})),
        ("exec", json!({"command": "python3 -m unittest > result.txt"})),
        ("tool_call", json!({"id": "tool_describe", "args": {"id": "write"}})),
    ]
}

#[test]
fn two_slips_of_each_kind_are_free_and_the_third_is_charged() {
    let mut bench = Bench::new(STRICT, "");
    for (tool, arguments) in slips().into_iter().chain(slips()) {
        assert!(bench.force(tool, arguments, Succeeded).unwrap_err().starts_with("Not run."));
    }
    assert_eq!(bench.guard.stopped(), None);

    for (tool, arguments) in slips() {
        let mut bench = bench.clone();
        assert!(bench.force(tool, arguments, Succeeded).is_err());
        assert!(bench.guard.stopped().is_some(), "{tool}");
    }
}

#[test]
fn a_free_correction_ends_no_streak_and_leaves_a_charge_waiting() {
    for (before, after, stops) in [("xxx", "x", true), ("xxxc", "p", false)] {
        let mut bench = Bench::new("", "");
        bench.play(before);
        bench.fresh("process", Succeeded).unwrap_err();
        assert_eq!(bench.play(after).is_some(), stops);
    }
}

#[test]
fn a_retyped_file_is_refused_twice_and_then_let_through() {
    let mut bench = Bench::new(STRICT, "");
    let write = json!({"path": "a.txt", "content": "tide"});
    let runs = [(); 4].map(|()| bench.call("write", write.clone()).is_ok());
    assert_eq!(runs, [true, false, false, true]);
    assert_eq!(bench.guard.stopped(), None);
}

#[test]
fn a_file_that_may_have_changed_can_be_written_again() {
    let write = |content| json!({"path": "a.txt", "content": content});
    for (tool, between) in [
        ("write", write("moon")),
        ("edit", json!({"path": "a.txt"})),
        ("exec", json!({"command": "rm a.txt"})),
    ] {
        let mut bench = Bench::new("", "");
        bench.call("write", write("tide")).unwrap();
        bench.call(tool, between).unwrap();
        assert!(bench.call("write", write("tide")).is_ok(), "{tool}");
    }
}

#[test]
fn a_process_of_an_earlier_turn_may_be_polled() {
    let mut bench = Bench::new("", "");
    bench.play("r");
    bench.guard.begin_turn("is it up?");
    assert!(bench.fresh("process", Succeeded).is_ok());
}

#[test]
fn only_a_test_whose_output_is_hidden_is_a_slip() {
    let runs = |line| Bench::new("", "").call("exec", json!({"command": line})).is_ok();
    for line in ["pytest>out", "cd app && npm test >> log 2>&1", "cargo test -q 2>&1 &> log"] {
        assert!(!runs(line), "{line}");
    }
    for line in [
        "pytest 2>&1",
        "pytest -q 2>/dev/null",
        "pytest -k 'a > b'",
        "npm test && echo ok > done",
        "echo pytest > notes",
    ] {
        assert!(runs(line), "{line}");
    }
}

#[test]
fn corrections_are_off_for_logs_and_can_be_switched_off() {
    for guard in [
        Guard::auditing(Policy::default()),
        Guard::live(Policy::parse("budget.free_corrections = 0").unwrap()),
        Guard::live(Policy::parse("budget.corrections = ['retyped_file']").unwrap()),
    ] {
        let mut bench = Bench::new("", "");
        bench.guard = guard;
        for (tool, arguments) in slips() {
            assert!(bench.force(tool, arguments, Succeeded).is_ok(), "{tool}");
        }
    }
}
