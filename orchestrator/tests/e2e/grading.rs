//! The grading loop: its leases, its tries and its kinds of grader.

use std::{
    future,
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::Router;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[test]
fn journeys_hold_no_transaction_and_keep_no_other_check_waiting() {
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&asked);
    let silent_model = Loopback::serve(Router::new().fallback(move || {
        counter.fetch_add(1, Ordering::SeqCst);
        future::pending::<()>()
    }));
    let project = project(&format!(
        "hosts.here = {{ local = true, slots = 5 }}
        pilot = {{ url = '{}', model = 'silent' }}
        scenarios = [
            {{ name = 'journey', agent = 'actor', prompt = 'site shop', checks = [
                {{ kind = 'journey', site = 'shop', goal = 'See the offer' }},
            ] }},
            {{ name = 'reply', run = 'echo fine', checks = [{{ kind = 'reply', contains = ['fine'] }}] }},
            {{ name = 'browser', agent = 'actor', prompt = 'site shop', checks = [
                {{ kind = 'browser', site = 'shop', steps = $REVEAL }},
            ] }},
        ]
        $ACTOR",
        silent_model.url
    ));
    project.sql(
        "do $$ begin
             execute format('alter database %I set idle_in_transaction_session_timeout = 1000', current_database());
         end $$",
    );
    let mut server = project.serve();
    for _ in 0..4 {
        server.queue(&json!({ "scenarios": ["journey"] }));
    }
    eventually(|| (asked.load(Ordering::SeqCst) == 4).then_some(()));
    let sessions = document(&mut project.muster(&["session", "list"]), 0);
    assert_eq!(sessions["sessions"][0]["source"]["host"], "here", "it is the attempt's already");
    let leases =
        || project.sql("select min(grading_until)::text from attempts where outcome is null");
    let first_leases = leases();

    let others = server.queue(&json!({ "scenarios": ["reply", "browser"] }));
    assert_eq!(server.ended(others)["verdict"], "qualified");

    eventually(|| (leases() != first_leases).then_some(()));
    let stalled = "select query from pg_stat_activity where datname = current_database()
                   and state = 'idle in transaction' and state_change < now() - interval '2s'";
    assert_eq!(project.sql(stalled), [""; 0]);
    let tries = "select grading_tries::text from attempts where scenario = 'journey'";
    assert_eq!(project.sql(tries), ["1"; 4]);

    // A coordinator that is stopped has not failed to grade them.
    server.process.press_ctrl_c();
    server.process.wait();
    assert_eq!(project.sql(tries), ["0"; 4]);
}

#[test]
fn a_lease_that_is_granted_while_the_coordinator_stops_is_given_back() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'echo fine', checks = [{ kind = 'reply', contains = ['fine'] }] }]",
    );
    let mut server = project.serve();
    project.hold_statements("update of grading_tries on attempts");
    server.queue(&json!({}));
    project.wait_until_a_statement_sleeps();

    server.process.press_ctrl_c();
    // It stops listening only after it has told its loops to stop.
    eventually(|| TcpStream::connect(server.url.trim_start_matches("http://")).err());
    project.release_statements();
    server.process.wait();

    // The lock waits for a statement that was left running.
    let lease = "select concat(grading_tries, grading_until) from attempts for update";
    assert_eq!(project.sql(lease), ["0"]);
}

#[test]
fn a_running_job_is_graded_before_the_rest_of_a_regrade() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'echo fine', checks = [{ kind = 'reply', contains = ['fine'] }] }]",
    );
    let server = project.serve();
    server.ended(server.queue(&json!({ "repeat": 12 })));
    project.hold_statements("update of outcome on attempts");
    project.sql(
        "create table leased (turn serial, round bigint);
         create function note() returns trigger language plpgsql as $$ begin
             insert into leased (round) values (new.round); return new;
         end $$;
         create trigger watch after update of grading_tries on attempts for each row execute function note();",
    );
    server.send(server.request(Method::POST, "/api/v1/rounds/1/regrade"));
    eventually(|| (project.sql("select turn::text from leased").len() == 4).then_some(()));
    let live = server.queue(&json!({}));
    eventually(|| {
        project.sql(&format!("select id::text from attempts where round = {live}")).pop()
    });

    project.release_statements();

    assert_eq!(server.ended(live)["verdict"], "qualified");
    assert_eq!(project.sql("select round::text from leased where turn = 5"), [live.to_string()]);
}

#[test]
fn an_attempt_that_cannot_be_graded_is_an_error_after_three_tries_and_keeps_its_evidence() {
    let project = project(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [{ name = 'unit', run = 'echo fine', checks = [{ kind = 'reply', contains = ['fine'] }] }]",
    );
    project.sql("alter table attempts add constraint no_pass check (outcome <> 'passed')");

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "unit@here error").assert_reason("unit@here", "`muster regrade 1`");
    assert_eq!(round.stderr.matches("no_pass").count(), 3, "{}", round.stderr);
    project.sql("alter table attempts drop constraint no_pass");
    assert_eq!(document(&mut project.muster(&["regrade", "1"]), QUALIFIED)["verdict"], "qualified");
}
