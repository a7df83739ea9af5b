//! Evidence reaches the coordinator, whatever gets in the way.

use std::fs;

use axum::http::StatusCode;
use muster_protocol::Digest;

use crate::support::{Rig, error, eventually, is_empty, run};

/// Prints too much to go with its attempt.
const LONG_OUTPUT: &str = "printf %5000s";

/// A command, what it prints, and the route that carries that.
fn both_deliveries() -> [(&'static str, String, &'static str); 2] {
    [("echo kept", "kept\n".into(), "/attempts"), (LONG_OUTPUT, " ".repeat(5000), "/blobs")]
}

#[tokio::test]
async fn a_tree_is_fetched_once_and_a_silent_command_sends_no_blob() {
    let rig = Rig::start().await;
    for job in [(); 3].map(|()| rig.queue(vec![run("true")], |job| job.slots = 3)) {
        rig.finished(job).await;
    }
    let ledger = rig.ledger.borrow();
    assert_eq!(["/tree", "/blobs", "/attempts"].map(|path| ledger.count(path)), [1, 0, 3]);
}

#[tokio::test]
async fn only_output_that_is_a_short_text_goes_with_its_attempt() {
    let rig = Rig::start().await;
    for (line, output, uploads_so_far) in [
        ("printf %4096s", vec![b' '; 4096], 0),
        ("printf %4097s", vec![b' '; 4097], 1),
        (r"printf '\377'", vec![0xff], 2),
    ] {
        let blob = rig.attempt(run(line)).await.action.output.unwrap();

        let ledger = rig.ledger.borrow();
        assert_eq!((&ledger.blobs[&blob], ledger.count("/blobs")), (&output, uploads_so_far));
    }
}

#[tokio::test]
async fn a_tree_with_the_wrong_digest_is_the_hosts_fault() {
    let rig = Rig::start().await;
    assert_eq!(rig.job(vec![run("true")], |job| job.tree = Digest::of("other")).await, []);

    assert!(rig.ledger.borrow().faults[0].reason.contains("does not match its digest"));
    assert!(is_empty(&rig.host_path("trees")));
}

#[tokio::test]
async fn a_job_of_a_newer_release_is_a_fault_and_the_runner_goes_on() {
    let rig = Rig::start().await;
    let job = rig.queue(vec![run("true")], |_| {});
    rig.ledger.send_modify(|ledger| ledger.from_the_future = Some(job));
    assert_eq!(rig.finished(job).await, []);

    let reason = rig.ledger.borrow().faults[0].reason.clone();
    assert!(reason.contains("`teleport`") && reason.ends_with("upgrade it"), "{reason}");
    assert_eq!(rig.job(vec![run("true")], |_| {}).await.len(), 1);
}

#[tokio::test]
async fn a_host_that_is_short_of_disk_drops_its_old_trees_and_says_that_it_is_sick() {
    let rig = Rig::start().await;
    rig.attempt(run("true")).await;
    eventually(async || is_empty(&rig.host_path("spool"))).await;

    assert_eq!(rig.job(vec![run("true")], |job| job.min_free_disk = 1 << 60).await, []);

    let ledger = rig.ledger.borrow();
    assert!(ledger.faults[0].reason.ends_with("free, and its min_free_disk is 1.0 EiB"));
    assert_eq!(ledger.count("/sickness"), 1);
    assert!(is_empty(&rig.host_path("trees")) && is_empty(&rig.host_path("archives")));
}

#[tokio::test]
async fn an_attempt_is_sent_again_while_it_is_being_graded() {
    let rig = Rig::start().await;
    rig.ledger.send_modify(|ledger| ledger.waits = 2);
    let evidence = rig.job(vec![run(LONG_OUTPUT), run("echo two")], |_| {}).await;

    assert_eq!(rig.text(evidence[1].action.output), "two\n");
    let ledger = rig.ledger.borrow();
    assert_eq!((ledger.count("/attempts"), ledger.count("/blobs")), (4, 1));
}

#[tokio::test]
async fn evidence_outlasts_an_outage_and_the_lease() {
    let rig = Rig::start().await;
    rig.ledger.send_modify(|ledger| ledger.refuse = Some(("/attempts", StatusCode::BAD_GATEWAY)));
    let job = rig.queue(vec![run("echo kept")], |_| {});
    rig.until(|ledger| ledger.count("/attempts") > 0).await;

    rig.ledger.send_modify(|ledger| ledger.over.extend([job]));
    rig.until(|ledger| ledger.count("/heartbeat") > 0).await;
    let tries = rig.ledger.borrow().count("/attempts");
    rig.until(|ledger| ledger.count("/attempts") > tries).await;
    rig.ledger.send_modify(|ledger| ledger.refuse = None);

    rig.until(|ledger| !ledger.attempts.is_empty()).await;
    assert_eq!(rig.text(rig.finished(job).await[0].action.output), "kept\n");
}

#[tokio::test]
async fn a_job_outlasts_a_proxy_that_has_lost_the_coordinator() {
    let statuses = [StatusCode::NOT_FOUND, StatusCode::FOUND];
    let cases = statuses.map(|status| both_deliveries().map(|delivery| (status, delivery)));
    for (status, (print, output, route)) in cases.into_iter().flatten() {
        let rig = Rig::start().await;
        let wait = "cd $MUSTER_VAR_DIR; echo >busy; until [ -e go ]; do sleep 0.02; done";
        let job = rig.queue(vec![run(&format!("{wait}; {print}"))], |_| {});
        rig.line_in("busy").await;

        rig.ledger.send_modify(|ledger| (ledger.proxy, ledger.requests) = (Some(status), vec![]));
        rig.until(|ledger| ledger.count("/heartbeat") > 1).await;
        fs::write(rig.path("go"), "").unwrap();
        rig.until(|ledger| ledger.count(route) > 1).await;
        rig.ledger.send_modify(|ledger| ledger.proxy = None);

        assert_eq!(rig.text(rig.finished(job).await[0].action.output), output);
    }
}

#[tokio::test]
async fn evidence_that_was_unsent_at_shutdown_is_sent_at_the_next_start() {
    for (line, output, route) in both_deliveries() {
        let mut rig = Rig::start().await;
        rig.attempt(run("true")).await;
        rig.ledger
            .send_modify(|ledger| ledger.refuse = Some(("/jobs/2/", StatusCode::BAD_GATEWAY)));
        let job = rig.queue(vec![run(line), run("echo never")], |_| {});
        rig.until(|ledger| ledger.count(&format!("/jobs/2{route}")) > 0).await;
        rig.stop_runner().await;

        rig.ledger.send_modify(|ledger| ledger.refuse = None);
        rig.start_runner();
        eventually(async || is_empty(&rig.host_path("spool"))).await;

        let ledger = rig.ledger.borrow();
        assert_eq!((ledger.attempts.len(), ledger.released.last()), (2, Some(&job)));
        let blob = ledger.attempts[1].1.evidence.action.output.unwrap();
        assert_eq!(ledger.blobs[&blob], output.as_bytes());
    }
}

#[tokio::test]
async fn refused_evidence_gives_way_to_an_error_that_says_why() {
    let rig = Rig::start().await;
    rig.ledger.send_modify(|ledger| ledger.refuse = Some(("/blobs", StatusCode::BAD_REQUEST)));
    let evidence = rig.attempt(run(LONG_OUTPUT)).await;

    assert_eq!(error(&evidence), "its evidence could not be stored: the stand-in says no");
}
