//! The recipes of `muster init --agent`, on the real programs behind a scripted model.

mod costs;
mod model;

use std::fs;

use crate::harness::*;

const RECIPES: [&str; 3] = ["pi", "codex", "claude-code"];

/// The scripted model's name says what it does.
fn initialised(recipe: &str, url: &str, habit: &str) -> Project {
    let project = Project::new();
    project.commit(&[("AGENTS.md", model::RULE), ("CLAUDE.md", model::RULE)]);
    let mut init =
        project.muster(&["init", "--agent", recipe, "--model-url", url, "--model", habit]);
    succeed(init.current_dir(project.path("repo")));
    project
}

/// A recipe's project, with its model.
struct Tried {
    project: Project,
    meter: model::Meter,
    _model: Loopback,
}

impl Tried {
    fn new(recipe: &str, habit: &str, edit: impl FnOnce(String) -> String) -> Self {
        let interfaces = fs::read_to_string("/proc/net/route").unwrap();
        assert_eq!(
            interfaces.lines().skip(1).count(),
            0,
            "the agents may call out: run `make test-agents`"
        );

        let meter = model::Meter::default();
        let model = Loopback::serve(model::routes(meter.clone()));
        let project = initialised(recipe, &format!("{}/v1", model.url), habit);
        let config = fs::read_to_string(project.path("repo/muster.toml")).unwrap();
        project.write("repo/muster.toml", &edit(config));
        project.write("home/.keep", "");
        Self { project, meter, _model: model }
    }

    fn run(&self, args: &[&str]) -> Round {
        let mut muster = self.project.muster(args);
        muster
            .args(["--json", "--config", "repo/muster.toml"])
            .env("HOME", self.project.path("home"));
        Round::printed_by(Process::start(&mut muster))
    }
}

fn round(recipe: &str, habit: &str) -> (Tried, Round) {
    let tried = Tried::new(recipe, habit, |config| config + "\n[verdict]\nmax_reruns = 0\n");
    let round = tried.run(&["round"]);
    (tried, round)
}

#[test]
fn each_recipe_loads_with_the_server_and_model_that_were_named() {
    for recipe in RECIPES {
        let project = initialised(recipe, "http://127.0.0.1:8080/v1/", "gemma3:4b");
        let config = fs::read_to_string(project.path("repo/muster.toml")).unwrap();
        assert_says(&config, &["\"http://127.0.0.1:8080\"", "\"gemma3:4b\"", "name = \"repo\""]);
        document(&mut project.muster(&["host", "list", "--config", "repo/muster.toml"]), 0);
    }
    let mut unknown = Project::new().muster(&["init", "--agent", "cursor"]);
    assert_refused(unknown.current_dir("/"), BAD_INPUT, &RECIPES);
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn two_turns_with_tool_calls_qualify() {
    for recipe in RECIPES {
        let (Tried { project, meter, .. }, round) = round(recipe, "careful");
        round.assert(QUALIFIED, "note_write@here passed, note_copy@here passed");

        let session = word(&round.attempt("note_copy@here")["session"]);
        let timeline = project.print(&["session", "show", session]);
        assert_says(&timeline, &["note.txt", "copy.txt", "careful", model::DONE]);

        let totals =
            ["tokens_in", "tokens_out"].map(|name| round.document["totals"][name].as_f64());
        assert_eq!(totals, meter.lock().unwrap().map(|counted| Some(counted as f64)), "{recipe}");
        let reused = &round.attempt("note_copy@here")["measures"]["prefix_reused"];
        assert!(reused.as_f64() > Some(0.8), "{recipe}: {}", round.attempt("note_copy@here"));
    }
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn four_failed_calls_trip_the_guard_though_the_note_is_written() {
    for recipe in RECIPES {
        let (_, round) = round(recipe, "fumbling");
        round.assert(INCONCLUSIVE, "note_write@here failed, note_copy@here blocked<note_write");
        round.assert_reason("note_write@here", "at call 4 after 4 failures in a row");
        assert_eq!(round.attempt("note_write@here")["checks"][1]["outcome"], "passed");
    }
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn a_real_subagents_failures_trip_the_guard() {
    let (_, round) = round("claude-code", "delegating");
    round.assert(INCONCLUSIVE, "note_write@here failed, note_copy@here blocked<note_write");
    round.assert_reason("note_write@here", "4 failures in a row");
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn a_429_is_an_error_through_the_tap_and_by_the_log_alone() {
    for (recipe, has_tap) in RECIPES.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let edit = |config: String| {
            let direct =
                config.replace("{{ model_url }}", "{{ host.vars.url }}").replace("upstream =", "#");
            (if has_tap { config } else { direct }) + "\n[verdict]\nmax_reruns = 0\n"
        };
        let round = Tried::new(recipe, "limited", edit).run(&["round"]);
        round.assert(INCONCLUSIVE, "note_write@here error, note_copy@here blocked<note_write");
        round.assert_reason("note_write@here", "429");
    }
}
