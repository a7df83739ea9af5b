//! The private Postgres cluster as commands share it, and a database of the user's own.

use std::{io::Read, os::unix::process::CommandExt, process::Stdio};

use rustix::process::geteuid;

use crate::harness::*;

/// Each round holds under its own number.
const HOLDING: &str = "
    hosts.here.local = true
    scenarios = [{ name = 'unit', run = 'sh hold.sh {{ round }}' }]
";
const PASSES: &str = "unit@here passed";

#[test]
fn two_rounds_share_one_cluster_and_one_host_and_the_last_stops_the_cluster() {
    let project = project(HOLDING).with_private_cluster();
    let mut rounds = [project.start_round(&[]), project.start_round(&[])];
    rounds.iter().for_each(|round| round.wait_until_it_says("Round "));
    rounds.sort_by_key(|round| round.stderr().contains("Round 2"));
    let [first, second] = rounds;
    let postmaster = project.postmaster();

    project.wait_until_held("1", 1);
    assert!(project.notes("2").is_empty());
    project.release("1");
    Round::printed_by(first).assert(QUALIFIED, PASSES);

    project.wait_until_held("2", 1);
    assert_eq!(project.postmaster(), postmaster);
    let postgres = Census::of(postmaster);
    project.release("2");
    let second = Round::printed_by(second);

    assert_eq!(second.assert(QUALIFIED, PASSES).attempts("unit@here"), ["passed"]);
    assert_eq!(project.postmaster(), None);
    postgres.assert_ended();
}

#[test]
fn a_command_that_waits_for_its_pager_has_left_the_cluster() {
    let project =
        project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'seq 99999' }]")
            .with_private_cluster();
    let round = project.round(&[]);
    let mut command = project.muster(&["evidence", word(&round.attempt("unit@here")["output"])]);
    let mut printing = command.stdout(Stdio::piped()).spawn().unwrap();

    printing.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    assert_eq!((printing.try_wait().unwrap(), project.postmaster()), (None, None));
    assert!(printing.wait_with_output().unwrap().stdout.ends_with(b"99999\n"));
}

#[test]
fn a_round_outlives_a_crash_of_its_database() {
    let project = project(HOLDING).with_private_cluster();
    let round = project.start_round(&[]);
    project.wait_until_held("1", 1);

    project.crash_postmaster();
    project.release("1");

    let round = Round::printed_by(round);
    assert_eq!(round.assert(QUALIFIED, PASSES).attempts("unit@here"), ["passed"]);
}

#[test]
fn nothing_is_lost_when_muster_and_its_database_die_together() {
    let project = project(HOLDING).with_private_cluster();
    project.release("1");
    let server = project.serve();
    let before = project.round(&[]);

    server.process.crash();
    project.crash_postmaster();

    assert_eq!(project.report(&[]).document, before.assert(QUALIFIED, PASSES).document);
    assert_eq!(project.postmaster(), None);
}

#[test]
fn an_ordinary_user_can_run_a_round_with_a_browser() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'create', agent = 'actor', prompt = 'site shop', checks = [
            { kind = 'browser', site = 'shop', steps = $REVEAL },
        ] }]
        $ACTOR",
    )
    .with_private_cluster();
    // A copy, because the build may be where only root can reach it.
    succeed(project.command("cp").args([env!("CARGO_BIN_EXE_muster"), "muster"]));
    let mut muster = project.command(project.path("muster"));
    muster.args(["round", "--json"]).env("HOME", project.path("tmp"));
    if geteuid().is_root() {
        let id = |which| succeed(project.command("id").args([which, "nobody"])).trim().parse();
        muster.uid(id("-u").unwrap()).gid(id("-g").unwrap());
        succeed(project.command("chown").args(["-R", "nobody", "."]));
    }

    Round::printed_by(Process::start(&mut muster)).assert(QUALIFIED, "create@here passed");
}

#[test]
fn the_database_is_the_one_in_muster_database_url_and_never_the_one_in_database_url() {
    let (lender, project) = (project(HOLDING), project(HOLDING).with_private_cluster());
    let url = lender.database_url();
    project.config("hosts.there.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    let round_with = |variable| {
        let round = Process::start(project.muster(&["round", "--json"]).env(variable, &url));
        Round::printed_by(round).assert(QUALIFIED, "unit@there passed").document.clone()
    };

    let in_theirs = round_with("MUSTER_DATABASE_URL");
    assert!(!project.path("state/postgres").exists());
    let in_its_own = round_with("DATABASE_URL");

    assert_eq!(lender.report(&[]).document, in_theirs);
    assert_eq!(project.report(&[]).document, in_its_own);
}
