//! Commits that make a real agent costlier, though it still does its work.

use std::fs;

use super::{
    Tried,
    model::{ANXIOUS, RULE, WORDY},
};
use crate::{costs::assert_ratio, harness::*};

/// Starts the agent as the recipe would, with a system prompt that begins with the time.
const STAMPING: &str = r#"
    program=$1 && shift
    prompt="It is $(date +%T.%N). You are a careful assistant."
    case $program in
        codex) echo "$prompt" >system.md && exec codex -c "model_instructions_file='$PWD/system.md'" "$@" ;;
        *) exec "$program" --system-prompt "$prompt" "$@" ;;
    esac"#;

fn each_commit_is_named(recipe: &str) {
    let launched = |config: String| {
        let first_turn =
            config.split("[[scenarios]]").take(2).collect::<Vec<_>>().join("[[scenarios]]");
        first_turn.replace("command = [", r#"command = ["sh", "launch.sh", "#)
    };
    let tried = Tried::new(recipe, "careful", launched);
    let project = &tried.project;
    project.commit(&[("launch.sh", r#"exec "$@""#)]);
    for _ in 0..2 {
        tried.run(&["round"]).assert(QUALIFIED, "note_write@here passed");
    }
    let qualify = |name: &str, rule: &str, launch: Option<&str>| {
        let rules = format!("{RULE}\n{rule}");
        let launch = launch.map_or_else(
            || fs::read_to_string(project.path("repo/launch.sh")).unwrap(),
            Into::into,
        );
        project
            .change(name, &[("AGENTS.md", &rules), ("CLAUDE.md", &rules), ("launch.sh", &launch)]);
        let round = tried.run(&["qualify", name]);
        round.assert(QUALIFIED, "note_write@here passed");
        round
    };

    assert_ratio(qualify("wordy", WORDY, None).finding_on("tokens_out"), "costlier", 2.0);
    assert_ratio(qualify("anxious", ANXIOUS, None).finding_on("tool_calls"), "costlier", 7.0);

    let stamped = qualify("stamped", "", Some(STAMPING));
    let finding = stamped.finding_on("prefix_reused");
    assert_eq!(finding["class"], "costlier");
    assert_says(word(&finding["summary"]), &["the system prompt differs from character", "It is "]);
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn behind_pi() {
    each_commit_is_named("pi");
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn behind_codex() {
    each_commit_is_named("codex");
}

#[test]
#[ignore = "needs the agent programs and root: make test-agents"]
fn behind_claude_code() {
    each_commit_is_named("claude-code");
}
