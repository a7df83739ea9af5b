//! Mistakes are refused with their place and a remedy, before anything runs.

use std::{net::TcpListener, process::Command};

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

const CONFIG: &str = "\
hosts.laptop.local = true
suites.smoke.scenarios = ['unit']
scenarios = [{ name = 'unit', run = 'true' }]
";

const WITH_A_BROWSER_CHECK: &str = "\
hosts.laptop.local = true
scenarios = [
    { name = 'unit', run = 'true' },
    { name = 'page', run = 'true', checks = [{ kind = 'browser', site = '@new', steps = $REVEAL }] },
]
";

/// Its state folder shows whether Muster got as far as a database.
fn unused_project(config: &str) -> Project {
    project(config).with_private_cluster()
}

#[track_caller]
fn assert_no_round(project: &Project, round: &mut Command, exit: i32, parts: &[&str]) {
    assert_refused(round, exit, parts);
    assert!(!project.path("state/hosts").exists() && !project.path("state/postgres/data").exists());
}

#[test]
fn a_misspelt_key_is_shown_with_the_nearest_right_one() {
    let project = unused_project(&CONFIG.replace("run =", "timeuot = '1m', run ="));

    let said = ["muster.toml:3:", "`timeuot`", "did you mean `timeout`?"];
    assert_no_round(&project, &mut project.muster(&["round"]), BAD_INPUT, &said);
}

#[test]
fn a_config_saved_on_windows_just_works() {
    let project = project(&format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));

    project.round(&[]).assert(QUALIFIED, "unit@laptop passed");
}

#[test]
fn an_unknown_suite_host_or_scenario_is_shown_with_the_nearest_right_one() {
    let project = unused_project(CONFIG);

    for (option, typed, meant) in
        [("--suite", "smok", "smoke"), ("--host", "lapto", "laptop"), ("--scenario", "unt", "unit")]
    {
        let mut round = project.muster(&["round", option, typed]);
        assert_no_round(&project, &mut round, BAD_INPUT, &[&format!("did you mean `{meant}`?")]);
    }
}

#[test]
fn an_unknown_commit_is_refused_even_if_it_looks_like_an_option() {
    let project = unused_project(CONFIG);

    for name in ["no-such-branch", "--all", "--help", "HEAD:hold.sh", "^HEAD", "HEAD~..HEAD", ""] {
        let said = [&format!("unknown commit `{name}`"), "muster.toml:13:", "give a branch"];
        let mut round = project.muster(&["round", "--commit", name]);
        assert_no_round(&project, &mut round, BAD_INPUT, &said);
    }
}

#[test]
fn a_missing_secret_is_named() {
    let gateway = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = unused_project(&format!(
        "hosts.laptop.local = true
        scenarios = [{{ name = 'greet', agent = 'pixel', prompt = 'Hello', gate = false }}]
        [agents.pixel]
        kind = 'openclaw'
        url = 'http://{}'
        state_dir = 'openclaw'
        token_env = 'SHOP_GATEWAY_TOKEN'",
        gateway.local_addr().unwrap(),
    ));

    let said = ["muster.toml:7:", "SHOP_GATEWAY_TOKEN is not set", "export SHOP_GATEWAY_TOKEN"];
    assert_no_round(&project, &mut project.muster(&["round"]), BAD_INPUT, &said);
}

#[test]
fn a_machine_without_postgres_is_told_how_to_get_it() {
    let project = unused_project(WITH_A_BROWSER_CHECK);
    let mut round = project.muster(&["round"]);
    round.env("MUSTER_POSTGRES_BIN", project.path("tmp"));

    let said = ["found no Postgres server", "Install one with", "MUSTER_DATABASE_URL"];
    assert_no_round(&project, &mut round, BROKEN, &said);
    let profiles = project.path("tmp/muster-chromium-*");
    assert_eq!(glob::glob(profiles.to_str().unwrap()).unwrap().count(), 0, "Chromium still runs");
}

#[test]
fn a_machine_without_chromium_can_run_only_what_needs_none() {
    let project = unused_project(WITH_A_BROWSER_CHECK);
    let round = |args| {
        let mut round = project.muster(args);
        round.env("MUSTER_CHROMIUM", project.path("no-chromium"));
        round
    };

    let said = ["muster.toml:4:", "needs a browser", "MUSTER_CHROMIUM", "correct it"];
    assert_no_round(&project, &mut round(&["round"]), BROKEN, &said);
    succeed(&mut round(&["round", "--scenario", "unit"]));
}

#[test]
fn a_folder_inside_a_repository_is_not_taken_for_that_repository() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    project.commit(&[("vendor/note", "")]);
    let config = std::fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write("muster.toml", &config.replace("'repo'", "'repo/vendor'"));

    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &["muster.toml:", "only a folder"]);
}

#[test]
fn a_file_with_no_end_is_refused_at_its_limit() {
    let project = unused_project(CONFIG);

    assert_refused(
        &mut project.muster(&["round", "--config", "/dev/zero"]),
        BAD_INPUT,
        &["16 MiB"],
    );
    let mut remote = project.muster(&["report", "--url", "https://127.0.0.1:1"]);
    assert_refused(remote.env("MUSTER_CA_FILE", "/dev/zero"), BAD_INPUT, &["1 MiB"]);
}

#[test]
fn a_name_too_long_for_any_program_is_a_bad_request_with_a_short_answer() {
    let (project, long) = (project(CONFIG), "a".repeat(200_000));
    let server = project.serve();

    for (route, request) in [
        ("rounds", json!({ "commit": long })),
        ("rounds", json!({ "suite": long })),
        ("qualifications", json!({ "head": long })),
        ("qualifications", json!({ "head": "main", "base": long })),
        ("bisections", json!({ "scenario": "unit", "good": long, "bad": "main" })),
    ] {
        let answer =
            server.send(server.request(Method::POST, &format!("/api/v1/{route}")).json(&request));
        assert_eq!(answer.refusal(), "400 bad_request", "{route}");
        assert!(answer.body.len() < 2000, "{route}");
    }
}

#[test]
fn what_a_job_prints_neither_breaks_the_junit_nor_turns_a_line_of_progress_around() {
    let project = project(
        "hosts.here.local = true
        hosts.sick = { local = true, lock_file = \"\\u202ekcol\" }
        scenarios = [{ name = 'unit', run = 'cat said; false' }]",
    );
    project.commit(&[("said", "error: \u{ffff}\u{fffe}\u{202e}desrever\n")]);
    let mut round = Process::start(&mut project.muster(&["round", "--format", "junit"]));

    assert_eq!(round.wait(), Some(FAILED));
    let junit = String::from_utf8(round.stdout()).unwrap();
    assert!(junit.contains("desrever") && !junit.contains(['\u{fffe}', '\u{ffff}']), "{junit}");
    assert!(round.stderr().contains("kcol") && !round.stderr().contains('\u{202e}'));
}
