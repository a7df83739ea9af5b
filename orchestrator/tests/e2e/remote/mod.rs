//! Commands that go through a coordinator elsewhere.

mod bisection;
mod ingest;
mod results;

use std::process::Command;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// A server that wants tokens, and a machine with neither its config nor its state.
struct Afar {
    // First, so that it stops before its state folder goes.
    server: Server,
    home: Project,
    away: Project,
    token: String,
}

impl Afar {
    fn new(run: &str) -> Self {
        Self::of(project(&format!(
            "hosts.here.local = true
            scenarios = [{{ name = 'unit', run = '{run}' }}, {{ name = 'other', run = 'false' }}]"
        )))
    }

    fn of(home: Project) -> Self {
        let server = Server::start(home.serving("127.0.0.1:0").arg("--require-token"));
        let token = home.print(&["token", "issue", "ci", "--role", "operator"]);
        Self { home, server, away: Project::new().with_private_cluster(), token }
    }

    fn muster(&self, args: &[&str]) -> Command {
        let mut muster = self.away.muster(args);
        muster.args(["--url", &self.server.url]).env("MUSTER_TOKEN", &self.token);
        muster
    }

    fn round(&self, args: &[&str]) -> Round {
        Round::printed_by(Process::start(self.muster(args).arg("--json")))
    }
}

#[test]
fn a_round_is_run_rerun_and_read_as_it_is_at_home() {
    let afar = Afar::new("echo fine");

    let first = afar.round(&["round", "--scenario", "unit"]);
    first.assert(QUALIFIED, "unit@here passed");
    afar.round(&["rerun", "1"]).assert(QUALIFIED, "unit@here passed");
    afar.round(&["round"]).assert(FAILED, "unit@here passed, other@here failed");

    assert_eq!(afar.round(&["report", "--commit", "main"]).document["round"], 3);
    for format in ["text", "json", "markdown", "junit"] {
        let args = ["report", "2", "--format", format];
        assert_eq!(succeed(&mut afar.muster(&args)), afar.home.print(&args));
    }
    let output = word(&first.attempt("unit@here")["output"]);
    assert_eq!(succeed(&mut afar.muster(&["evidence", output])), "fine\n");
    assert!(!afar.away.path("state").exists());
}

#[test]
fn a_round_has_the_warnings_and_the_progress_that_it_has_at_home() {
    let afar = Afar::of(project(
        "hosts.here.local = true
        known = [{ scenario = 'chat', signature = '0123456789ab', reason = 'Old', expires = 2020-01-01 }]
        scenarios = [{ name = 'chat', run = 'true' }]",
    ));

    for round in [afar.round(&["round"]), afar.home.round(&[])] {
        let said = &round.assert(QUALIFIED, "chat@here passed").stderr;
        assert_says(said, &["warning: the known failure", "1 scenario", "✓ passed    here  chat"]);
    }
    for round in [afar.round(&["round", "--sanitize"]), afar.home.round(&["--sanitize"])] {
        assert_says(&round.stderr, &["this round has warnings"]);
        assert!(
            !round.stderr.contains("here") && !round.stderr.contains("chat"),
            "{}",
            round.stderr
        );
    }
}

#[test]
fn what_was_ingested_is_read_as_it_is_at_home() {
    let afar = Afar::new("true");
    afar.home
        .write("old/results.csv", "round,commit,host,scenario,outcome\n7,aaaa111,here,unit,fail");
    afar.home
        .write("old/a.jsonl", r#"{"type":"message","message":{"role":"user","content":"Hi"}}"#);
    afar.home.print(&["ingest", "old", "--campaign", "tea & cake"]);
    let listed = document(&mut afar.home.muster(&["session", "list"]), 0);

    for args in [["report", "tea & cake/7"], ["fixture", word(&listed["sessions"][0]["id"])]] {
        assert_eq!(succeed(&mut afar.muster(&args)), afar.home.print(&args));
    }
    assert_refused(&mut afar.muster(&["report", "tea/7"]), BAD_INPUT, &["there is no round tea/7"]);
}

#[test]
fn a_round_is_graded_again_under_the_coordinators_config() {
    let config = |word: &str| {
        format!(
            "hosts.here.local = true
            scenarios = [{{ name = 'unit', run = 'echo fine', checks = [{{ kind = 'reply', contains = '{word}' }}] }}]"
        )
    };
    let home = project(&config("good"));
    home.round(&[]).assert(FAILED, "unit@here failed");
    home.config(&config("fine"));
    let afar = Afar::of(home);

    let regraded = afar.round(&["regrade", "1"]);

    regraded.assert(QUALIFIED, "unit@here passed");
    assert_eq!(regraded.document["regrade_of"], 1);
    assert_refused(&mut afar.muster(&["regrade", "9"]), BAD_INPUT, &["there is no round 9"]);
}

#[test]
fn a_regression_is_accepted() {
    let afar = Afar::new("test ! -e broken");
    let class =
        || afar.round(&["round", "--scenario", "unit"]).document["findings"][0]["class"].clone();
    assert_eq!(class(), json!(null));
    afar.home.commit(&[("broken", "")]);
    assert_eq!(class(), "regression");

    assert_eq!(document(&mut afar.muster(&["accept", "unit"]), 0), json!({ "accepted": "unit" }));

    assert_eq!(class(), "failing");
    let parts = ["`unit/../x?` has no history"];
    assert_refused(&mut afar.muster(&["accept", "unit/../x?"]), BAD_INPUT, &parts);
}

#[test]
fn hosts_are_commanded_and_rounds_cancelled() {
    let afar = Afar::new("sh hold.sh unit");
    let running = Process::start(&mut afar.muster(&["round", "--json"]));
    afar.home.wait_until_held("unit", 1);

    assert_says(&succeed(&mut afar.muster(&["host", "list"])), &["busy", "unit in round 1"]);
    assert_says(&succeed(&mut afar.muster(&["host", "pause", "here"])), &["paused"]);
    succeed(&mut afar.muster(&["host", "resume", "here"]));
    assert_says(&succeed(&mut afar.muster(&["cancel", "1"])), &["Round 1 is cancelled"]);
    assert_eq!(Round::printed_by(running).exit, INCONCLUSIVE);

    let interrupted = Process::start(&mut afar.muster(&["round", "--json"]));
    interrupted.wait_until_it_says("Round 2 is queued");
    interrupted.press_ctrl_c();
    assert_eq!(Round::printed_by(interrupted).document["state"], "cancelled");
}

#[test]
fn each_refusal_has_its_cause() {
    let afar = Afar::new("true");
    for (args, parts) in [
        (&["round", "--scenario", "uni"][..], "`unit`?"),
        (&["round", "--commit", "--upload-pack=x"], "unknown commit"),
        (&["report"], "there is no round yet"),
        (&["rerun", "4"], "there is no round 4"),
        (&["host", "pause", "../rounds"], "unknown host"),
        (&["token", "list"], "does not work through --url"),
    ] {
        assert_refused(&mut afar.muster(args), BAD_INPUT, &[parts]);
    }
    let parts = ["muster token issue", "MUSTER_TOKEN"];
    assert_refused(afar.muster(&["report"]).env_remove("MUSTER_TOKEN"), BAD_INPUT, &parts);

    for body in [json!({ "repeat": 1001 }), json!({ "suit": "smoke" })] {
        let request = afar.server.request(Method::POST, "/api/v1/rounds").json(&body);
        assert_eq!(
            afar.server.send(request.bearer_auth(afar.token.trim())).refusal(),
            "400 bad_request"
        );
    }
}
