//! Hosts that are sick, paused, or in their owner's hands.

use std::{fs::File, thread};

use serde_json::json;

use crate::harness::*;

const HOLDING: &str = "
    hosts.here.local = true
    scenarios = [{ name = 'long', run = 'sh hold.sh long' }, { name = 'next', run = 'true' }]
";

#[test]
fn a_sick_host_gets_no_work_until_it_recovers_and_loses_no_attempt_by_it() {
    let project = project(
        "hosts.here = { local = true, max_wait = '10m', health = 'echo >>$TMPDIR/tries; test -e $TMPDIR/well' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let running = project.start_round(&[]);
    running.wait_until_it_says(
        "for here, which is sick: its health check exited with status 1. Its `health` is `echo",
    );
    // More tries than a lost job gets.
    project.wait_until_held("tries", 5);
    eventually(|| (project.host("here")["state"] == "sick").then_some(()));

    project.write("tmp/well", "");

    let round = Round::printed_by(running);
    round.assert(QUALIFIED, "unit@here passed");
    assert_eq!(round.attempts("unit@here"), ["passed"]);
    assert!(project.host("here")["sickness"].is_null());
}

#[test]
fn the_api_tells_that_a_host_is_sick_but_not_its_command_line() {
    let project = project(
        "hosts.here = { local = true, max_wait = '10m', health = 'false admin:hunter2' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let server = project.serve();
    let route = format!("/api/v1/rounds/{}/progress", server.queue(&json!({})));

    let progress = eventually(|| {
        Some(server.get(&route).text().to_owned()).filter(|it| it.contains("is sick"))
    });

    assert!(!progress.contains("hunter2"), "{progress}");
}

#[test]
fn a_failure_on_a_host_that_has_just_fallen_sick_is_not_the_commits() {
    let project = project(
        "hosts.here = { local = true, max_wait = '10m', health = '! rm $TMPDIR/sick' }
        scenarios = [{ name = 'unit', run = 'test $MUSTER_ATTEMPT = 2 || ! touch $TMPDIR/sick' }]",
    );

    let round = project.round(&[]);

    round.assert(QUALIFIED, "unit@here passed");
    assert_eq!(round.attempts("unit@here"), ["error", "passed"]);
}

#[test]
fn a_job_that_passes_does_not_wait_for_a_sickness_that_is_being_noted() {
    let project = project(HOLDING);
    let server = project.serve();
    let round = server.queue(&json!({ "scenarios": ["long"] }));
    project.wait_until_held("long", 1);
    project.sql("insert into sicknesses (host, reason, retry_at) values ('here', 'unwell', now())");

    thread::scope(|scope| {
        // Whoever notes it may go on to wait for the job, and then each would wait for the other.
        let noting = scope.spawn(|| {
            project.try_sql(
                "do $$ begin
                     perform from sicknesses for update;
                     while not exists (select from attempts) loop
                         assert not exists (select from pg_locks where not granted and locktype = 'transactionid'
                                            and pg_backend_pid() = any(pg_blocking_pids(pid))), 'the job waits';
                         perform pg_sleep(0.05);
                     end loop;
                 end $$",
            )
        });
        project.wait_until_a_statement_sleeps();
        project.release("long");
        noting.join().unwrap().unwrap();
    });

    assert_eq!(server.ended(round)["verdict"], "qualified");
}

#[test]
fn an_optional_host_that_is_sick_or_paused_is_not_awaited() {
    let project = project(
        "hosts.here.local = true
        hosts.sick = { local = true, required = false, max_wait = '1h', health = 'false' }
        hosts.lent = { local = true, required = false }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    project.print(&["host", "pause", "lent"]);

    let round = project.round(&[]);

    round.assert(QUALIFIED, "unit@here passed, unit@sick error, unit@lent error");
    round.assert_reason("unit@sick", "its health check exited with status 1");
    round.assert_reason("unit@lent", "`muster host resume lent`");
}

#[test]
fn a_pause_ends_the_hosts_job_which_starts_again_when_it_resumes() {
    let project = project(HOLDING);
    let running = project.start_round(&[]);
    project.wait_until_held("long", 1);
    let job = Census::of(project.holders("long"));

    assert_says(&project.print(&["host", "pause", "here"]), &["here  paused"]);
    job.assert_ended();
    running.wait_until_it_says("for here, which is paused");
    project.release("long");
    assert!(project.report(&[]).attempts("next@here").is_empty());
    project.print(&["host", "resume", "here"]);

    let round = Round::printed_by(running);
    round.assert(QUALIFIED, "long@here passed, next@here passed");
    assert_eq!(round.attempts("long@here"), ["passed"]);
}

#[test]
fn a_drain_waits_for_the_job_in_hand_and_allows_no_other() {
    let project = project(HOLDING);
    let _running = project.start_round(&[]);
    project.wait_until_held("long", 1);

    let mut drain = Process::start(&mut project.muster(&["host", "drain", "here"]));
    drain.wait_until_it_says("Waiting for the jobs of here");
    assert_says(&project.print(&["host", "list"]), &["draining", "long in round 1"]);
    project.release("long");

    assert_eq!(drain.wait(), Some(0));
    assert_eq!(project.host("here")["state"], "paused");
    project.report(&[]).assert(0, "long@here passed, next@here pending");
}

#[test]
fn a_paused_host_is_given_up_after_its_longest_wait() {
    let project = project(
        "hosts.here = { local = true, max_wait = '1s' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    assert_refused(&mut project.muster(&["host", "pause", "her"]), BAD_INPUT, &["`here`?"]);
    project.print(&["host", "pause", "here"]);

    project.round(&[]).assert(INCONCLUSIVE, "unit@here error").assert_reason("unit@here", "paused");
}

#[test]
fn jobs_wait_for_the_owners_lock_and_hold_it_while_they_work() {
    let project = project("");
    let path = project.path("fleet.lock");
    let config = |max_wait: &str| {
        project.config(&format!(
            "hosts.here = {{ local = true, slots = 2, lock_file = {path:?}, max_wait = '{max_wait}' }}
            scenarios = [{{ name = 'one', run = 'sh hold.sh job' }}, {{ name = 'two', run = 'sh hold.sh job' }}]"
        ));
    };
    let owner = File::create(&path).unwrap();
    owner.lock().unwrap();

    config("3s");
    let round = project.round(&[]);
    round.assert(INCONCLUSIVE, "one@here error, two@here error");
    round.assert_reason("one@here", "something else held");

    config("10m");
    let running = project.start_round(&[]);
    eventually(|| (project.host("here")["jobs"].as_array()?.len() == 2).then_some(()));
    assert!(project.notes("job").is_empty());
    owner.unlock().unwrap();
    project.wait_until_held("job", 2);
    assert!(owner.try_lock().is_err());

    project.release("job");
    Round::printed_by(running).assert(QUALIFIED, "one@here passed, two@here passed");
    owner.try_lock().unwrap();
}

#[test]
fn a_lock_file_that_the_owner_could_not_find_is_refused() {
    let project = project(
        "hosts.here = { local = true, lock_file = 'fleet.lock' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "unit@here error");
    round.assert_reason("unit@here", "is relative; start it with / or ~/");
}

#[test]
fn a_host_without_the_disk_that_it_is_to_have_is_sick() {
    let project = project(
        "hosts.here = { local = true, min_free_disk = '900 PB', max_wait = '1s' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "unit@here error");
    round.assert_reason("unit@here", "free, and its min_free_disk is 799.4 PiB");
}
