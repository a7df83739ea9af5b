//! What ships beside the programs: the worked configs, the config's schema, and completions.

use std::fs;

use muster_chat::scripted::{Move, Request};
use serde_json::json;

use crate::harness::*;

const CONFIGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../configs");

/// What the published schema has against these TOML documents.
fn objections(documents: &[String]) -> String {
    let project = Project::new();
    let mut validate = project.command("node");
    validate.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/validate.mjs"));
    validate.arg(format!("{CONFIGS}/muster.schema.json"));
    for (index, text) in documents.iter().enumerate() {
        let name = format!("{index}.json");
        project.write(&name, &json!(text.parse::<toml::Table>().unwrap()).to_string());
        validate.arg(name);
    }
    succeed(&mut validate)
}

#[test]
fn the_worked_configs_load() {
    for (example, hosts) in [("fleet", 6), ("solo", 1), ("notes", 1)] {
        let config = format!("{CONFIGS}/{example}/muster.toml");
        let fleet = document(&mut Project::new().muster(&["host", "list", "--config", &config]), 0);
        assert_eq!(fleet["hosts"].as_array().unwrap().len(), hosts);
    }
}

#[test]
fn the_published_schema_is_todays_and_fits_every_shipped_config() {
    let published = fs::read_to_string(format!("{CONFIGS}/muster.schema.json")).unwrap();
    assert!(
        Project::new().print(&["schema"]) == published,
        "run `muster schema > configs/muster.schema.json`"
    );

    let patterns = ["starter.toml", "agents/*.toml", "*/muster.toml", "*/scenarios/*.toml"];
    let files = patterns.iter().flat_map(|it| glob::glob(&format!("{CONFIGS}/{it}")).unwrap());
    let documents: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap()).unwrap()).collect();
    assert_eq!((documents.len(), objections(&documents)), (11, String::new()));
}

#[test]
fn the_schema_objects_to_mistakes() {
    let mistakes = [
        "hosts.here.slot = 2",
        "hosts.here.slots = 0",
        "agents.a = { kind = 'command', url = 'x' }",
        "scenarios = [{ name = 'a', timeout = 5 }]",
        "scenarios = [{ name = 'a', checks = [{ kind = 'replies' }] }]",
        "scenarios = [{ name = 'a', checks = [{ kind = 'browser', steps = [{ action = 'click' }] }] }]",
    ];
    assert_eq!(objections(&mistakes.map(Into::into)).lines().count(), mistakes.len());
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new();
    let runner = project.running("", "", "").get_program().to_owned();
    project.write("muster.bash", &project.print(&["completions", "bash"]));
    project.write("runner.bash", &succeed(project.command(runner).args(["completions", "bash"])));
    let script = r#"
        . ./muster.bash; . ./runner.bash
        offer() {
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            "$(complete -p "$1" | sed 's/.*-F \([^ ]*\).*/\1/')" "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            echo "${COMPREPLY[@]}"
        }
        offer muster qual; offer muster round --sui; offer muster-runner --token-"#;

    assert_eq!(
        succeed(project.command("bash").args(["-c", script])),
        "qualify\n--suite\n--token-file\n"
    );
}

#[test]
fn the_guides_first_screen_gives_a_score_and_then_a_comparison() {
    let guide = include_str!("../../../docs/getting-started/README.md");
    let block = |language: &str| {
        let (_, rest) = guide.split_once(&format!("```{language}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    let prompts = block("csv");
    let model = Loopback::model(move |request: &Request| {
        assert_eq!((request.messages.len(), request.tools.len()), (1, 0));
        let row = prompts.lines().find(|row| row.contains(request.last())).unwrap();
        Move::say(if request.model.ends_with("4b") {
            row.rsplit(',').next().unwrap()
        } else {
            "Hmm."
        })
    });
    let project = Project::new();
    project.write("repo/prompts.csv", prompts);
    project
        .write("repo/muster.toml", &block("toml").replace("http://127.0.0.1:11434/v1", &model.url));
    project.commit(&[]);
    let run = |args: &[&str]| succeed(project.muster(args).current_dir(project.path("repo")));

    assert_says(&run(&["round", "--host", "laptop/large"]), &["100%"]);
    assert_says(
        &run(&["compare", "laptop/large", "laptop/small"]),
        &["tokens/s", "Ship laptop/large"],
    );
}

#[test]
fn the_worked_tasks_fail_until_they_are_done() {
    for (task, solution) in [
        ("solo/tasks/greeting", "sed -i s/Helo/Hello/ greet.sh"),
        ("solo/tasks/last-line", "echo 'grep -c \"\" \"$1\"' >count.sh"),
        ("fleet/scenarios/tasks/sum", "echo 'awk \"{ s += \\$1 } END { print s + 0 }\"' >sum.sh"),
        (
            "fleet/scenarios/tasks/top-word",
            "echo 'tr -cs A-Za-z \"\\n\" | tr A-Z a-z | sort | uniq -c | sort -n | tail -n 1 | tr -cd a-z' >top.sh",
        ),
    ] {
        let project = Project::new();
        let check = format!("sh {CONFIGS}/{task}/hidden/check.sh");
        let script =
            format!("cp {CONFIGS}/{task}/workspace/* .; ! {check} && {{ {solution}; }} && {check}");
        succeed(project.command("sh").args(["-c", &script]));
    }
}
