//! Ending a round early.

use serde_json::Value;

use crate::harness::*;

#[track_caller]
fn assert_cancelled(round: &Round) {
    assert_eq!(round.document["state"], "cancelled");
    assert_eq!(round.document["verdict"], Value::Null);
}

#[test]
fn ctrl_c_keeps_what_finished_and_leaves_no_process_behind() {
    let project = project(
        r#"hosts.here.local = true
        scenarios = [
            { name = 'create', agent = 'actor', prompt = 'site shop', checks = [
                { kind = 'browser', site = 'shop', steps = $REVEAL },
            ] },
            { name = 'edit', continues = 'create', run = 'trap "" INT TERM; sh hold.sh edit & sh hold.sh edit' },
            { name = 'recall', continues = 'edit', run = 'true' },
        ]
        $ACTOR"#,
    ).with_private_cluster();
    let muster = project.start_round(&[]);
    project.wait_until_held("edit", 2);
    let everything = Census::of([muster.id(), project.postmaster().unwrap()]);
    assert!(["chrom", "postgres", "sh"].iter().all(|name| everything.includes(name)));

    muster.press_ctrl_c();

    let round = Round::printed_by(muster);
    round.assert(INCONCLUSIVE, "create@here passed, edit@here cancelled, recall@here cancelled");
    assert_cancelled(&round);
    everything.assert_ended();
    assert_eq!(project.report(&[]).document, round.document);
}

#[test]
fn muster_cancel_ends_a_round_and_its_job_on_another_host() {
    let project = project(
        "hosts.tower = {}
        scenarios = [
            { name = 'quick', run = 'true' },
            { name = 'slow', run = 'sh hold.sh slow', needs = ['quick'] },
        ]",
    );
    let server = project.serve();
    let _runner = project.runner("tower", &server);
    let round = project.start_round(&[]);
    project.wait_until_held("slow", 1);

    assert_eq!(project.print(&["cancel", "1"]), "Round 1 is cancelled.\n");

    let round = Round::printed_by(round);
    assert_cancelled(round.assert(INCONCLUSIVE, "quick@tower passed, slow@tower cancelled"));
    Census::of(project.holders("slow")).assert_ended();

    project.round(&["--scenario", "quick"]).assert(QUALIFIED, "quick@tower passed");
    assert_eq!(project.print(&["cancel", "2"]), "Round 2 is finished.\n");
    assert_refused(&mut project.muster(&["cancel", "3"]), BAD_INPUT, &["there is no round 3"]);
}

#[test]
fn ctrl_c_while_the_cluster_is_created_is_no_fault_and_does_no_harm() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'sh hold.sh unit' }]",
    )
    .with_private_cluster();
    let mut muster = project.start_round(&[]);
    let has_begun =
        || Census::of([muster.id()]).includes("initdb") || project.postmaster().is_some();
    eventually(|| has_begun().then_some(()));

    // Again and again, because `initdb` lets some go by.
    eventually(|| {
        muster.press_ctrl_c();
        (!muster.stderr().is_empty()).then_some(())
    });

    assert_eq!(muster.wait(), Some(INCONCLUSIVE));
    project.release("unit");
    project.round(&[]).assert(QUALIFIED, "unit@here passed");
}

#[test]
fn ctrl_c_while_the_tree_is_stored_makes_no_round() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    project.hold_statements("insert on blobs");
    let mut muster = project.start_round(&[]);
    project.wait_until_a_statement_sleeps();

    muster.press_ctrl_c();
    project.release_statements();

    assert_eq!(muster.wait(), Some(INCONCLUSIVE));
    assert_eq!(project.sql("select state from rounds"), [""; 0]);
}

#[test]
fn ctrl_c_stops_serve_and_all_that_it_started() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'create', agent = 'actor', prompt = 'site shop', checks = [
            { kind = 'browser', site = 'shop', steps = $REVEAL },
        ] }]
        $ACTOR",
    )
    .with_private_cluster();
    let mut serve = project.serve().process;
    let everything = Census::of([serve.id(), project.postmaster().unwrap()]);
    assert!(everything.includes("chrom") && everything.includes("postgres"));

    serve.press_ctrl_c();

    assert_eq!(serve.wait(), Some(0));
    everything.assert_ended();
}
