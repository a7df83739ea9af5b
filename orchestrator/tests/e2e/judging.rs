//! The judging loop: it waits neither for a slow host nor for a frozen coordinator.

use serde_json::json;

use crate::harness::*;

/// With a file `broken`, `unit` fails on the quick host, and the slow one is held.
const UNLIKE: &str = "
    hosts = { quick.local = true, slow.local = true }
    [[scenarios]]
    name = 'unit'
    run = 'test ! -e broken || { test $MUSTER_HOST = slow && sh hold.sh slow; }'";

#[test]
fn a_quick_host_has_its_reruns_and_its_control_and_shows_its_finding_while_a_slow_one_works() {
    for is_change in [false, true] {
        let project = project(UNLIKE);
        let running = if is_change {
            project.change("bad", &[("broken", "")]);
            Process::start(&mut project.muster(&["qualify", "bad", "--json"]))
        } else {
            project.round(&[]).assert(QUALIFIED, "unit@quick passed, unit@slow passed");
            project.commit(&[("broken", "")]);
            project.start_round(&[])
        };

        running.wait_until_it_says("Found so far: regression: unit");
        project.release("slow");

        let round = Round::printed_by(running);
        round.assert(FAILED, "unit@quick failed, unit@slow passed");
        assert_eq!(round.findings(), ["regression of unit on quick"]);
        assert_eq!(round.attempts("unit@quick"), ["failed"; 3]);
        assert_eq!(round.attempts("unit@slow"), ["passed"]);
    }
}

#[test]
fn a_failure_on_an_idle_local_host_keeps_no_other_command_from_it() {
    let project = project(
        "hosts = { quick.local = true, slow.local = true }
        [[scenarios]]
        name = 'unit'
        run = 'if test $MUSTER_HOST = slow; then sh hold.sh slow; else test $MUSTER_ATTEMPT != 1; fi'",
    );
    let first = project.start_round(&[]);
    first.wait_until_it_says("passed    quick");

    project.round(&["--host", "quick"]).assert(QUALIFIED, "unit@quick passed");

    project.release("slow");
    Round::printed_by(first).assert(QUALIFIED, "unit@quick passed, unit@slow passed");
}

#[test]
fn no_rerun_overlaps_a_job_on_another_host_that_needs_it() {
    let project = project(
        "hosts = { a.local = true, b.local = true }
        [[scenarios]]
        name = 'setup'
        hosts = ['a']
        run = 'echo setup >>$TMPDIR/order; test $MUSTER_ATTEMPT != 1'
        [[scenarios]]
        name = 'client'
        hosts = ['b']
        needs = [{ scenario = 'setup', host = 'a' }]
        run_after_failure = true
        run = 'sleep 2; echo client >>$TMPDIR/order'",
    );

    project.round(&[]);

    assert_eq!(project.notes("order")[..3], ["setup", "client", "setup"]);
}

#[test]
fn a_round_that_mends_a_regression_does_not_announce_it() {
    let project = project(UNLIKE);
    project.release("slow");
    project.round(&[]).assert(QUALIFIED, "unit@quick passed, unit@slow passed");
    project.commit(&[("broken", "")]);
    project.round(&[]).assert(FAILED, "unit@quick failed, unit@slow passed");
    project.git(&["revert", "--no-edit", "HEAD"]);

    let mended = project.round(&[]);

    mended.assert(QUALIFIED, "unit@quick passed, unit@slow passed");
    assert!(!mended.stderr.contains("Found so far"), "{}", mended.stderr);
}

#[test]
fn a_coordinator_that_freezes_as_it_judges_keeps_no_round_from_ending() {
    let project = project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
    let frozen = project.serve();
    project.hold_statements("insert on cells");
    let runner = project.runner("tower", &frozen);
    let first = frozen.queue(&json!({}));
    project.wait_until_a_statement_sleeps();
    drop(runner);

    let freeze = frozen.process.freeze();
    project.release_statements();
    let other = project.serve();
    let _runner = project.runner("tower", &other);

    for round in [other.queue(&json!({})), first] {
        assert_eq!(other.ended(round)["verdict"], "qualified");
    }
    drop(freeze);
    assert_eq!(frozen.ended(first)["verdict"], "qualified");
    assert_eq!(project.sql("select round::text from cells order by round"), ["1", "2"]);
}
