//! Evidence reaches the coordinator, whatever gets in the way.

use std::fs;

use axum::http::StatusCode;
use muster_protocol::Digest;

use crate::support::{Rig, error, eventually, is_empty, run};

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
async fn a_tree_with_the_wrong_digest_is_the_hosts_fault() {
    let rig = Rig::start().await;
    assert_eq!(rig.job(vec![run("true")], |job| job.tree = Digest::of("other")).await, []);

    assert!(rig.ledger.borrow().faults[0].reason.contains("does not match its digest"));
    assert!(is_empty(&rig.host_path("trees")));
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
    let evidence = rig.job(vec![run("echo one"), run("echo two")], |_| {}).await;

    assert_eq!(rig.text(evidence[1].action.output), "two\n");
    let ledger = rig.ledger.borrow();
    assert_eq!((ledger.count("/attempts"), ledger.count("/blobs")), (4, 2));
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
    for status in [StatusCode::NOT_FOUND, StatusCode::FOUND] {
        let rig = Rig::start().await;
        let line =
            "cd $MUSTER_VAR_DIR; echo >busy; until [ -e go ]; do sleep 0.02; done; echo kept";
        let job = rig.queue(vec![run(line)], |_| {});
        rig.line_in("busy").await;

        rig.ledger.send_modify(|ledger| (ledger.proxy, ledger.requests) = (Some(status), vec![]));
        rig.until(|ledger| ledger.count("/heartbeat") > 1).await;
        fs::write(rig.path("go"), "").unwrap();
        rig.until(|ledger| ledger.count("/blobs") > 1).await;
        rig.ledger.send_modify(|ledger| ledger.proxy = None);

        assert_eq!(rig.text(rig.finished(job).await[0].action.output), "kept\n");
    }
}

#[tokio::test]
async fn evidence_that_was_unsent_at_shutdown_is_sent_at_the_next_start() {
    let mut rig = Rig::start().await;
    rig.attempt(run("true")).await;
    rig.ledger.send_modify(|ledger| ledger.refuse = Some(("/jobs/2/", StatusCode::BAD_GATEWAY)));
    let job = rig.queue(vec![run("echo kept"), run("echo never")], |_| {});
    rig.until(|ledger| ledger.count("/blobs") > 0).await;
    rig.stop_runner().await;

    rig.ledger.send_modify(|ledger| ledger.refuse = None);
    rig.start_runner();
    eventually(async || is_empty(&rig.host_path("spool"))).await;

    let ledger = rig.ledger.borrow();
    assert_eq!((ledger.attempts.len(), ledger.released.last()), (2, Some(&job)));
    assert_eq!(ledger.blobs[&ledger.attempts[1].1.evidence.action.output.unwrap()], b"kept\n");
}

#[tokio::test]
async fn refused_evidence_gives_way_to_an_error_that_says_why() {
    let rig = Rig::start().await;
    rig.ledger.send_modify(|ledger| ledger.refuse = Some(("/blobs", StatusCode::BAD_REQUEST)));
    let evidence = rig.attempt(run("echo refused")).await;

    assert_eq!(error(&evidence), "its evidence could not be stored: the stand-in says no");
}
