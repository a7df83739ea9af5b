//! Deployments: when they happen, how they fail, and what they may leave running.

use std::{fs, time::Duration};

use muster_protocol::{
    RoundNumber,
    evidence::Ending,
    job::{Deploy, Job},
};
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    binary::runner,
    support::{PATIENCE, Rig, eventually, failure, is_alive, is_empty, run},
};

const INSTALL: &str = "echo installing {{ marker }}; echo {{ commit }} >$MUSTER_VAR_DIR/version";
const DETACHED: &str = "setsid sh -c 'echo $$ >$MUSTER_VAR_DIR/pid; exec sleep 600' &";
const VERSION: &str = "cat $MUSTER_VAR_DIR/version";

fn deploy(line: &str, verify: Option<&str>) -> Option<Deploy> {
    let (run, verify) = (line.into(), verify.map(Into::into));
    Some(Deploy { run, verify, teardown: None, again: false, timeout: PATIENCE })
}

fn other_commit(job: &mut Job) {
    job.commit = "b".repeat(40).parse().unwrap();
}

/// Runs a job, and says whether it deployed.
async fn deploys(rig: &Rig, adjust: impl FnOnce(&mut Job)) -> bool {
    let job = rig.queue(vec![run("true")], |job| {
        job.deploy = deploy(INSTALL, Some(VERSION));
        adjust(job);
    });
    let evidence = rig.finished(job).await;
    assert!(evidence.iter().all(|evidence| evidence.action.ending == Ending::Completed));
    evidence.len() == 2
}

#[tokio::test]
async fn a_host_deploys_only_when_what_it_holds_is_not_what_is_wanted() {
    let mut rig = Rig::start().await;
    assert!(deploys(&rig, |_| {}).await);
    let output = rig.ledger.borrow().attempts[0].1.evidence.action.output;
    assert_eq!(rig.text(output), format!("installing m1\n{}\n", "a".repeat(40)));

    rig.stop_runner().await;
    rig.start_runner();
    assert!(!deploys(&rig, |_| {}).await, "it remembers");

    fs::write(rig.path("version"), "installed by hand").unwrap();
    assert!(deploys(&rig, |_| {}).await, "it verifies");

    let again = |job: &mut Job| {
        job.round = RoundNumber(2);
        job.deploy.as_mut().unwrap().again = true;
    };
    assert!(deploys(&rig, again).await && !deploys(&rig, again).await, "once in a round");
    assert!(deploys(&rig, other_commit).await, "another commit");
    let other_line = |job: &mut Job| {
        other_commit(job);
        job.deploy = deploy("true", None);
    };
    assert!(deploys(&rig, other_line).await, "another line");
}

#[tokio::test]
async fn a_failed_deployment_says_why() {
    let rig = Rig::start().await;
    let slow =
        deploy("sleep 600", None).map(|d| Deploy { timeout: Duration::from_millis(50), ..d });
    for (round, (deploy, reason)) in (1..).zip([
        (deploy("exit 3", Some("true")), "deploy.run exited with status 3"),
        (slow, "deploy.run timed out after 50ms"),
        (deploy("true", Some("exit 4")), "deploy.verify exited with status 4"),
        (deploy("true", Some("echo 1.0")), "the output of deploy.verify does not name aaaaaaa"),
    ]) {
        let adjust = |job: &mut Job| (job.deploy, job.round) = (deploy, RoundNumber(round));
        let evidence = rig.job(vec![run("true")], adjust).await;
        assert_eq!(evidence.iter().map(failure).collect::<Vec<_>>(), [reason]);
    }
}

#[tokio::test]
async fn a_failed_deployment_is_repeated_only_for_a_job_that_the_coordinator_keeps() {
    let rig = Rig::start().await;
    let failing = |job: &mut Job| {
        (job.slots, job.deploy) = (3, deploy("echo try >>$MUSTER_VAR_DIR/tries; false", None));
    };
    for job in [(); 3].map(|()| rig.queue(vec![run("true")], failing)) {
        rig.finished(job).await;
    }
    rig.until(|ledger| ledger.count("/heartbeat") >= 2).await;
    eventually(async || is_empty(&rig.host_path("spool"))).await;
    assert_eq!(rig.line_in("tries").await, "try");

    rig.job(vec![run("true")], failing).await;
    assert_eq!(rig.line_in("tries").await, "try\ntry");
}

#[tokio::test]
async fn jobs_share_a_deployment_and_finish_before_the_next() {
    let rig = Rig::start().await;
    let adjust = |job: &mut Job| (job.slots, job.deploy) = (3, deploy(INSTALL, Some(VERSION)));
    let line = "cd $MUSTER_VAR_DIR; echo >{{ marker }}; until [ -e go ]; do sleep 0.02; done; \
                sleep 0.2; cat version";
    let jobs = [(); 2].map(|()| rig.queue(vec![run(line)], adjust));
    tokio::join!(rig.line_in("m1"), rig.line_in("m2"));

    let next = rig.queue(vec![run(VERSION)], |job| {
        adjust(job);
        other_commit(job);
    });
    rig.until(|ledger| ledger.count("/tree") == 2).await;
    fs::write(rig.path("go"), "").unwrap();

    for (job, letter) in [(jobs[0], "a"), (jobs[1], "a"), (next, "b")] {
        let output = rig.finished(job).await.last().unwrap().action.output;
        assert_eq!(rig.text(output).trim(), letter.repeat(40));
    }
}

#[tokio::test]
async fn an_interrupted_deployment_is_ended_and_leaves_the_commit_unknown() {
    let mut rig = Rig::start().await;
    assert!(deploys(&rig, |_| {}).await);
    rig.queue(vec![run("true")], |job| {
        other_commit(job);
        job.deploy = deploy(&format!("{DETACHED} wait"), None);
    });
    let pid = rig.line_in("pid").await;
    rig.stop_runner().await;
    assert!(!is_alive(&pid).await);

    rig.start_runner();
    assert!(deploys(&rig, |_| {}).await);
}

#[tokio::test]
async fn the_next_runner_ends_a_deployment_under_way_and_spares_what_a_finished_one_left() {
    for (rest, is_spared) in [("echo >$MUSTER_VAR_DIR/busy; wait", false), ("true", true)] {
        let mut rig = Rig::without_runner().await;
        let mut child = runner(&rig, &rig.url).spawn().unwrap();
        let job = rig.queue(vec![run("echo >$MUSTER_VAR_DIR/busy; sleep 600")], |job| {
            job.deploy = deploy(&format!("{DETACHED} {rest}"), None);
        });
        let (pid, _) = tokio::join!(rig.line_in("pid"), rig.line_in("busy"));
        child.kill().await.unwrap();

        rig.start_runner();
        rig.until(|ledger| ledger.released == [job]).await;

        assert_eq!(is_alive(&pid).await, is_spared);
        if is_spared {
            kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
        }
    }
}

#[tokio::test]
async fn a_service_that_a_deployment_started_outlives_the_runner() {
    let mut rig = Rig::start().await;
    let service = "cd $MUSTER_VAR_DIR; \
                   (while [ -e state ] && [ ! -e go ]; do sleep 0.02; done; \
                    echo noise && echo alive >said && exec sleep 60) & echo $! >pid";
    assert!(deploys(&rig, |job| job.deploy = deploy(service, None)).await);
    rig.stop_runner().await;

    fs::write(rig.path("go"), "").unwrap();
    assert_eq!(rig.line_in("said").await, "alive");
    let pid = Pid::from_raw(rig.line_in("pid").await.parse().unwrap()).unwrap();
    kill_process(pid, Signal::KILL).unwrap();
}

#[tokio::test]
async fn a_failed_health_check_is_the_hosts_fault() {
    let rig = Rig::start().await;
    let sick = |job: &mut Job| job.health = Some("echo no model; exit 7".into());
    assert_eq!(rig.job(vec![run("true")], sick).await, []);

    let fault = rig.ledger.borrow().faults[0].clone();
    assert_eq!(fault.reason, "its health check exited with status 7");
    assert_eq!(rig.text(fault.output), "no model\n");
}
