//! Commands: their endings, their output, and the end of all that they started.

use std::time::Duration;

use muster_protocol::{evidence::Ending, job::Step};

use crate::support::{Rig, eventually, failure, is_alive, is_empty, run};

/// It ignores TERM, as its child does.
pub const STUBBORN: &str = "trap '' TERM; sleep 600 & echo $! >$MUSTER_VAR_DIR/pid; wait";

#[tokio::test]
async fn a_command_runs_in_the_tree_and_its_output_keeps_its_order() {
    let rig = Rig::start().await;
    let evidence =
        rig.attempt(run("./agent.sh {{ marker }}; echo 2 >&2; cat; echo 3; exit 7")).await;

    assert_eq!(failure(&evidence), "the command exited with status 7");
    assert_eq!(rig.text(evidence.action.output), "from the tree: m1\n2\n3\n");
}

#[tokio::test]
async fn a_flood_of_output_keeps_its_head_and_tail() {
    let rig = Rig::start().await;
    let evidence = rig.attempt(run("echo first; yes | head -c 3000000; echo last")).await;

    let output = rig.text(evidence.action.output);
    assert!(output.starts_with("first\n") && output.ends_with("last\n"));
    assert!(output.contains("\n[1951435 bytes left out: the limit is 1 MiB]\n"));
}

#[tokio::test]
async fn a_child_that_holds_the_output_open_ends_with_its_command() {
    let rig = Rig::start().await;
    let evidence = rig.attempt(run("sleep 600 & echo $!")).await;

    assert_eq!(evidence.action.ending, Ending::Completed);
    assert!(!is_alive(&rig.text(evidence.action.output)).await);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_child_that_left_the_process_group_ends_too() {
    let rig = Rig::start().await;
    // Each pause catches the child at another point of its escape.
    let pauses = ["true", "sleep 0.001", "sleep 0.01", "sleep 1.1"];
    let steps = pauses.map(|pause| run(&format!("setsid sleep 600 & echo $!; {pause}")));

    for evidence in rig.job(steps.into(), |_| {}).await {
        assert!(!is_alive(&rig.text(evidence.action.output)).await);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_server_that_detached_and_cleared_its_environment_frees_its_port_for_the_next_step() {
    let rig = Rig::start().await;
    let server = "const server = net.createServer().listen(0, '127.0.0.1', () => \
                  fs.writeFileSync(process.argv[1], server.address().port + '\\n'))";
    let start = format!(
        "cd $MUSTER_VAR_DIR; echo >started; until [ -e go ]; do sleep 0.05; done
         env -i nohup setsid $(node -p process.execPath) -e \"{server}\" port >/dev/null 2>&1 &
         until [ -s port ]; do sleep 0.05; done"
    );
    let take_port = "node -e \"net.createServer().listen($(cat $MUSTER_VAR_DIR/port), '127.0.0.1', process.exit)\"";
    let job = rig.queue(vec![run(&start), run(take_port)], |_| {});
    rig.line_in("started").await;
    std::fs::write(rig.path("go"), "").unwrap();

    let endings: Vec<_> = rig.finished(job).await.into_iter().map(|it| it.action.ending).collect();
    assert_eq!(endings, [Ending::Completed, Ending::Completed]);
}

#[tokio::test]
async fn a_command_that_outlasts_its_timeout_fails() {
    let rig = Rig::start().await;
    let evidence =
        rig.attempt(Step { timeout: Duration::from_millis(50), ..run("sleep 600") }).await;

    assert_eq!(failure(&evidence), "the command timed out after 50ms");
}

#[tokio::test]
async fn a_lost_lease_ends_the_job_and_leaves_nothing() {
    let rig = Rig::start().await;
    let job = rig.queue(vec![run(STUBBORN)], |_| {});
    let pid = rig.line_in("pid").await;
    rig.ledger.send_modify(|ledger| ledger.over.extend([job]));

    eventually(async || is_empty(&rig.host_path("spool"))).await;
    assert!(!is_alive(&pid).await);
    assert!(is_empty(&rig.host_path("scratch")));
    assert_eq!(rig.ledger.borrow().attempts, []);
}

#[tokio::test]
async fn a_job_beyond_the_slots_waits_for_the_one_before() {
    let rig = Rig::start().await;
    let line = "cd $MUSTER_VAR_DIR; mkdir busy && sleep 0.1 && rmdir busy";
    let jobs = [(); 3].map(|()| rig.queue(vec![run(line)], |_| {}));

    for job in jobs {
        assert_eq!(rig.finished(job).await[0].action.ending, Ending::Completed);
    }
}
