//! Runners and coordinators that die, sleep or stall without warning.

use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::harness::*;

#[test]
fn a_dead_runners_chain_starts_again_in_a_fresh_workspace_and_its_failures_stand() {
    let project = project(
        "hosts.tower.lease = '3s'
        scenarios = [
            { name = 'create', run = 'mkdir {{ workspace }}/site && test {{ attempt }} -gt 1' },
            { name = 'edit', run = 'sh hold.sh edit', continues = 'create', run_after_failure = true },
        ]",
    );
    let server = project.serve();
    let runner = project.runner("tower", &server);
    let round = project.start_round(&[]);
    project.wait_until_held("edit", 1);

    runner.crash();
    round.wait_until_it_says("error");
    project.release("edit");
    let _runner = project.runner("tower", &server);

    let round = Round::printed_by(round);
    round.assert(QUALIFIED, "create@tower passed, edit@tower passed");
    assert_eq!(round.findings(), ["flaky of create on tower"]);
    assert_eq!(round.attempts("create@tower"), ["failed", "passed"]);
    assert_eq!(round.attempts("edit@tower"), ["error", "passed"]);
    assert_says(word(&round.attempt("edit@tower")["reason"]), &["its lease ran out"]);
}

#[test]
fn a_job_starts_again_three_times_at_most_and_each_runner_ends_what_the_last_one_left() {
    let project = project(
        "hosts.tower = {}
        scenarios = [{ name = 'unit', run = 'sh hold.sh unit' }]",
    );
    let server = project.serve();
    let round = project.start_round(&[]);

    for start in 1..=4 {
        let runner = project.runner("tower", &server);
        project.wait_until_held("unit", start);
        runner.crash();
    }
    let _runner = project.runner("tower", &server);

    let round = Round::printed_by(round);
    round.assert(INCONCLUSIVE, "unit@tower error");
    assert_eq!(round.attempts("unit@tower"), ["error"; 4]);
    Census::of(project.holders("unit")).assert_ended();
}

#[test]
fn a_runner_that_wakes_after_its_lease_neither_times_out_nor_counts() {
    // The first attempt puts its runner to sleep until the lease and its own timeout are over.
    let project = project(
        "hosts.laptop.lease = '3s'
        [[scenarios]]
        name = 'unit'
        timeout = '5s'
        run = 'test {{ attempt }} -gt 1 || { kill -STOP $PPID; sleep 6; sh hold.sh unit; }'",
    );
    let server = project.serve();
    let runner = project.runner("laptop", &server);
    let round = project.start_round(&[]);
    project.wait_until_held("unit", 1);
    round.wait_until_it_says("error");

    kill_process(runner.id(), Signal::CONT).unwrap();

    let round = Round::printed_by(round);
    round.assert(QUALIFIED, "unit@laptop passed");
    let attempts = round.attempts("unit@laptop");
    assert!(attempts[0] == "error" && !attempts.join(" ").contains("failed"), "{attempts:?}");
    assert_eq!(round.findings(), [""; 0]);
}

#[test]
fn a_job_that_keeps_every_core_busy_keeps_its_lease() {
    let loops = 2 * std::thread::available_parallelism().unwrap().get();
    let project = project(&format!(
        "hosts.tower.lease = '4s'
        [[scenarios]]
        name = 'busy'
        run = 'yes & for i in $(seq {loops}); do while :; do :; done & done; sleep 9'",
    ));
    let server = project.serve();
    let _runner = project.runner("tower", &server);

    assert_eq!(project.round(&[]).attempts("busy@tower"), ["passed"]);
}

#[test]
fn the_next_coordinator_finishes_the_round_of_one_that_died() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'before', agent = 'actor', prompt = 'site shop', checks = [
                { kind = 'browser', site = 'shop', steps = $REVEAL },
            ] },
            { name = 'during', run = 'sh hold.sh during', needs = ['before'] },
            { name = 'after', run = 'true', needs = ['during'] },
        ]
        $ACTOR",
    )
    .with_private_cluster();
    let first = project.start_round(&[]);
    project.wait_until_held("during", 1);
    let browser = Census::of([first.id()]).named("chrom");

    first.crash();
    browser.assert_ended();
    project.release("during");
    let server = project.serve();
    server.process.wait_until_it_says("qualified");

    let round = project.report(&[]);
    round.assert(0, "before@here passed, during@here passed, after@here passed");
    assert_eq!(round.document["verdict"], "qualified");
    assert_eq!(round.attempts("before@here"), ["passed"]);
    assert_eq!(round.attempts("during@here"), ["error", "passed"]);
}

#[test]
fn a_coordinator_that_freezes_in_the_middle_of_a_claim_does_not_keep_the_host() {
    another_coordinator_takes_over_from_one_that_freezes_at("update of token on jobs");
}

#[test]
fn a_coordinator_that_freezes_as_it_stores_evidence_does_not_keep_the_job() {
    another_coordinator_takes_over_from_one_that_freezes_at("insert on attempts");
}

fn another_coordinator_takes_over_from_one_that_freezes_at(statement: &str) {
    let project = project(
        "hosts.tower = {}
        scenarios = [{ name = 'unit', run = 'echo fine' }]",
    );
    let [frozen, other] = [project.serve(), project.serve()];
    project.hold_statements(statement);
    let token = project.token("tower");
    let first = Process::start(&mut project.running("tower", &frozen.url, &token));
    let round = other.queue(&json!({}));
    project.wait_until_a_statement_sleeps();

    let _frozen = frozen.process.freeze();
    project.release_statements();
    first.crash();
    let _second = Process::start(&mut project.running("tower", &other.url, &token));

    assert_eq!(other.ended(round)["verdict"], "qualified");
    assert_eq!(project.sql("select outcome from attempts"), ["passed"]);
}

#[test]
fn a_grading_that_takes_longer_than_the_lease_does_not_use_it_up() {
    let project = project(
        "hosts.here = { local = true, lease = '3s' }
        scenarios = [
            { name = 'create', run = 'true', checks = [{ kind = 'command', run = 'true' }] },
            { name = 'edit', run = 'true', continues = 'create' },
        ]",
    );
    let _server = project.serve();
    // A lapsed lease might be renewed before it is reaped, so each one that is written is noted.
    project.sql(
        "create table lapsed (job text);
         create function dawdle() returns trigger language plpgsql as $$ begin
             perform pg_sleep(4); return new;
         end $$;
         create function note() returns trigger language plpgsql as $$ begin
             insert into lapsed values (new.id); return new;
         end $$;
         create trigger slow before update of outcome on attempts for each row
             when (new.scenario = 'create') execute function dawdle();
         create trigger watch after update of step on jobs for each row
             when (new.expires_at < clock_timestamp()) execute function note();",
    );

    project.round(&[]).assert(QUALIFIED, "create@here passed, edit@here passed");

    assert_eq!(project.sql("select job from lapsed"), [""; 0]);
}

#[test]
fn a_round_that_cannot_be_judged_holds_up_no_other_and_ends_once_it_can() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'create', run = 'true' }, { name = 'edit', run = 'true', continues = 'create' }]",
    );
    let server = project.serve();
    project.sql("alter table cells add constraint not_the_first check (round <> 1)");

    let [first, second] = [(); 2].map(|()| server.queue(&json!({})));

    assert_eq!(server.ended(second)["verdict"], "qualified");
    server.process.wait_until_it_says("not_the_first");
    project.sql("alter table cells drop constraint not_the_first");
    assert_eq!(server.ended(first)["verdict"], "qualified");
}
