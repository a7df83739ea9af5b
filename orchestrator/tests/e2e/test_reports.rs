//! A scenario's `report`, and a log that lacks a turn.

use serde_json::json;

use crate::harness::*;

#[test]
fn only_a_fresh_report_with_a_pass_and_no_failure_is_a_pass() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'good',    report = 'out/*',     run = 'mkdir out; cp good.* out' },
            { name = 'bad',     report = 'bad.out',   run = 'cp bad.tap bad.out; exit 1' },
            { name = 'hushed',  report = 'quiet.out', run = 'cp bad.tap quiet.out' },
            { name = 'crashed', report = 'late.out',  run = 'cp good.tap late.out; exit 3' },
            { name = 'missing', report = 'none.xml',  run = 'true' },
            { name = 'stale',   report = 'good.xml',  run = 'true' },
            { name = 'empty',   report = 'empty.xml', run = 'echo \"<testsuites/>\" >empty.xml' },
            { name = 'idle',    report = 'idle.tap',  run = 'printf \"1..1\\nok 1 # SKIP\\n\" >idle.tap' },
        ]",
    );
    project.commit(&[
        ("good.xml", "<testsuite><testcase name='adds'/></testsuite>"),
        ("good.tap", "1..2\nok 1 totals\nok 2 ships # SKIP no van\n"),
        ("bad.tap", "1..2\nok 1 adds\nnot ok 2 totals\n"),
    ]);

    let round = project.round(&[]);

    round.assert(
        FAILED,
        "good@here passed, bad@here failed, hushed@here failed, crashed@here failed,
         missing@here failed, stale@here failed, empty@here failed, idle@here failed",
    );
    let tests = &round.attempt("good@here")["tests"];
    assert_eq!(json!([tests["total"], tests["passed"], tests["skipped"]]), json!([3, 2, 1]));
    round.assert_reason("bad@here", "1 of 2 tests failed, first totals");
    round.assert_reason("crashed@here", "status 3");
    round.assert_reason("stale@here", "no test report matching good.xml");
    round.assert_reason("idle@here", "none of the report's 1 test ran");
    assert_says(
        &project.print(&["report"]),
        &["good on here: 3 tests (2 passed, 0 failed, 1 skipped)"],
    );
}

#[test]
fn a_log_with_fewer_turns_than_were_driven_is_marked_incomplete() {
    let project = project(
        r#"hosts.here.local = true
        agents.forgetful = { kind = 'command', command = ['sh'], logs = 'session.jsonl' }
        [[scenarios]]
        name = 'one'
        agent = 'forgetful'
        prompt = '''echo '{"type":"message","message":{"role":"user","content":"1"}}' >>session.jsonl'''
        [[scenarios]]
        name = 'two'
        continues = 'one'
        prompt = '''echo '{"type":"custom"}' >>session.jsonl'''
        [[scenarios]]
        name = 'three'
        continues = 'two'
        checks = [{ kind = 'file', path = 'session.jsonl' }]
        prompt = '''echo '{"type":"message","message":{"role":"user","content":"3"}}' >>session.jsonl'''"#,
    );

    let round = project.round(&[]);

    let incomplete =
        ["one@here", "two@here", "three@here"].map(|cell| &round.attempt(cell)["log_incomplete"]);
    assert_eq!(incomplete, [false, true, true]);
    assert_says(&project.print(&["report"]), &["two on here: its log is incomplete"]);
}
