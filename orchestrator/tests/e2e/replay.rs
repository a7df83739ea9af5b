//! `muster replay`, as its users run it.

use std::fs;

use serde_json::{Value, json};

use crate::{harness::*, support::process::DEADLINE};

const ROOTED_PATHS_OFF: &str = "[routing]\nenabled = true\nrooted_paths = false\n";
const ROOTED_PATHS_ON: &str = "[routing]\nenabled = true\nrooted_paths = true\n";

/// Refuses a rooted write and every removal. The second commit changes `$ROOTED` and `$REMOVAL`.
const PLUGIN: &str = "
    export default { id: 'shop-guard', register(api) {
        api.on('before_tool_call', ({ toolName, params }) => {
            console.log('asked about', toolName);
            if (toolName === 'write' && params.path.startsWith('/')) return $ROOTED;
            if (params.command?.startsWith('rm ')) return { block: true, blockReason: $REMOVAL };
        });
    } };
";

/// Each call is a tool, its arguments, and its error if it failed.
fn log(prompt: &str, calls: &[(&str, Value, Option<&str>)]) -> String {
    let mut messages = vec![json!({"role": "user", "content": prompt})];
    for (tool, arguments, error) in calls {
        let call = json!({"type": "toolCall", "id": "c", "name": tool, "arguments": arguments});
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "toolResult", "toolCallId": "c", "isError": error.is_some(),
                             "content": error.unwrap_or("done")}));
    }
    messages.iter().map(|it| format!("{}\n", json!({"type": "message", "message": it}))).collect()
}

fn snake() -> String {
    let read = ("read", json!({"path": "snake-game/index.html"}), Some("ENOENT \u{1b}[2J"));
    let write = json!({"path": "/snake-game/index.html", "content": "<canvas>"});
    let write = ("write", write, Some("Path escapes sandbox root"));
    log("make me a snake game", &[write, read.clone(), read.clone(), read.clone(), read])
}

fn tidy() -> String {
    log(
        "tidy up",
        &[("exec", json!({"command": "pwd"}), None), ("exec", json!({"command": "rm a"}), None)],
    )
}

/// With `logs/snake.jsonl` and `logs/tidy.jsonl`, and no config.
fn with_logs() -> Project {
    let project = Project::new();
    project.write("logs/snake.jsonl", &snake());
    project.write("logs/tidy.jsonl", &tidy());
    project
}

#[track_caller]
fn printed(project: &Project, args: &[&str], exit: i32) -> String {
    let mut process = Process::start(project.muster(&["replay"]).args(args));
    assert_eq!(process.wait(), Some(exit), "{args:?}");
    String::from_utf8(process.stdout()).unwrap()
}

#[track_caller]
fn document(project: &Project, args: &[&str], exit: i32) -> Value {
    printed(project, &[&["--json"], args].concat(), exit).parse().unwrap()
}

/// These fields of each item of a list.
fn pick(list: &Value, fields: &[&str]) -> Value {
    let pick = |item: &Value| fields.iter().map(|field| item[field].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(pick).collect()
}

#[track_caller]
fn assert_tidied_up(project: &Project) {
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_folder_is_replayed_with_no_config_and_no_database() {
    let project = with_logs().with_private_cluster();
    project.write("logs/notes.txt", "not a log");
    fs::write(project.path("logs/zipped.zst"), zstd::encode_all(snake().as_bytes(), 0).unwrap())
        .unwrap();

    let replayed = document(&project, &["logs"], 0);
    let stopped = json!([{"calls": 5, "failed": 5, "stopped_at": 4, "limit": "consecutive"}]);
    let clean = json!([{"calls": 2, "failed": 0, "stopped_at": null, "limit": null}]);
    assert_eq!(
        pick(&replayed["sessions"], &["file", "turns"]),
        json!([
            ["logs/snake.jsonl", stopped],
            ["logs/tidy.jsonl", clean],
            ["logs/zipped.zst", stopped]
        ])
    );
    assert_eq!(replayed["failures"], json!({"read": 8, "write": 2}));
    assert!(!project.path("state").exists());

    let text = printed(&project, &["logs"], 0);
    assert_says(
        &text,
        &["stopped at call 4 for consecutive failures", "(read) failed: ENOENT", "read 8, write 2"],
    );
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn a_file_that_cannot_be_read_costs_no_other() {
    let project = with_logs();
    project.write("notes.txt", "not a log");
    let replayed = document(&project, &["missing.jsonl", "notes.txt", "logs"], BAD_INPUT);
    assert_eq!(pick(&replayed["errors"], &["file"]), json!([["missing.jsonl"], ["notes.txt"]]));
    assert_eq!(replayed["sessions"].as_array().unwrap().len(), 2);

    assert_refused(&mut project.muster(&["replay", "repo"]), BAD_INPUT, &["there is no session"]);
}

#[test]
fn a_spoilt_fixture_in_a_folder_is_not_passed_over() {
    let project = with_logs();
    let fixture = project.print(&["fixture", "logs/snake.jsonl"]);
    project.write("logs/conflict.json", &format!("<<<<<<< HEAD\n{fixture}"));
    project.write("logs/empty.json", "");
    project.write("logs/package.json", "{}");
    let errors = &document(&project, &["logs"], BAD_INPUT)["errors"];
    assert_eq!(pick(errors, &["file"]), json!([["logs/conflict.json"], ["logs/empty.json"]]));
}

#[test]
fn each_session_of_openclaws_store_is_replayed() {
    let project = Project::new();
    let store = rusqlite::Connection::open(project.path("agent.sqlite")).unwrap();
    store.execute("create table transcript_events (session_id, seq, event_json)", []).unwrap();
    for (id, log) in [("b", snake()), ("a", tidy())] {
        for row in (0..).zip(log.lines()).map(|(seq, line)| (id, seq, line)) {
            store.execute("insert into transcript_events values (?, ?, ?)", row).unwrap();
        }
    }
    let sessions = &document(&project, &["agent.sqlite"], 0)["sessions"];
    assert_eq!(pick(sessions, &["file"]), json!([["agent.sqlite#a"], ["agent.sqlite#b"]]));
    assert_eq!(sessions[1]["turns"][0]["stopped_at"], 4);
}

#[test]
fn two_policies_are_compared_from_files_or_from_commits() {
    let project = with_logs();
    project.write("off.toml", ROOTED_PATHS_OFF);
    let old = project.commit(&[("ci/guard.toml", ROOTED_PATHS_OFF)]);
    project.commit(&[("ci/guard.toml", ROOTED_PATHS_ON)]);

    let file = "repo/ci/guard.toml";
    for guards in [
        &["--guard", "off.toml", "--against", file][..],
        &["--guard", file, "--guard-ref", &old, "--against-ref", "main"],
        &["--guard", file, "--guard-ref", "HEAD~", "--against", file],
    ] {
        let replayed = document(&project, &[&["logs"], guards].concat(), FAILED);
        let differences = pick(&replayed["differences"], &["file", "turn", "call", "kind"]);
        assert_eq!(differences, json!([["logs/snake.jsonl", 1, 1, "decision"]]));
        let snake = &replayed["sessions"][0];
        assert_eq!(snake["turns"][0]["stopped_at"], 4);
        assert_eq!(snake["against"][0]["stopped_at"], Value::Null);
    }
    let same = printed(&project, &["logs", "--guard", file, "--against-ref", "HEAD"], 0);
    assert_says(&same, &["No difference."]);
}

#[test]
fn a_comparison_that_could_show_nothing_says_so() {
    let project = with_logs();
    let warnings = |log, policy| {
        project.write("new.toml", policy);
        let mut replay =
            Process::start(&mut project.muster(&["replay", log, "--against", "new.toml"]));
        assert_eq!(replay.wait(), Some(0));
        replay.stderr()
    };
    for (log, policy, words) in [
        ("logs", "routing.rooted_paths = false", "neither has `enabled = true`"),
        ("logs", "answer.enabled = false", "differ in [answer]"),
        ("logs/tidy.jsonl", "budget.total = 11", "neither guard rewrote, refused or stopped"),
    ] {
        assert_says(&warnings(log, policy), &[words]);
    }
    assert_eq!(warnings("logs", "budget.total = 11"), "");
}

#[test]
fn a_plugin_is_compared_at_two_commits_and_the_checkout_is_left_alone() {
    let project = with_logs();
    let plugin = |rooted, removal| PLUGIN.replace("$ROOTED", rooted).replace("$REMOVAL", removal);
    let old = project.commit(&[("plugin/index.mjs", &plugin("{ block: true }", "'No.'"))]);
    let routed = "{ params: { path: `Playground${params.path}` } }";
    let guard = "command = ['node', '{{ adapter }}', 'plugin/index.mjs']\ntimeout = '2m'";
    project.commit(&[("plugin/index.mjs", &plugin(routed, "'Not run.'")), ("guard.toml", guard)]);
    project.write("repo/plugin/index.mjs", "an edit in progress");
    let checkout = || (project.git(&["status", "--porcelain"]), project.git(&["worktree", "list"]));
    let before = checkout();

    let args = ["logs", "--guard", "repo/guard.toml", "--guard-ref", &old, "--against-ref", "main"];
    let differences = &document(&project, &args, FAILED)["differences"];
    assert_eq!(
        pick(differences, &["file", "call", "kind", "counterfactual_calls"]),
        json!([["logs/snake.jsonl", 1, "decision", 4], ["logs/tidy.jsonl", 2, "wording", 0]])
    );
    assert_says(
        &printed(&project, &args, FAILED),
        &[
            "rewrote path to \"Playground/snake-game/index.html\"; succeeded (simulated)",
            "guard:   refused: No.\n    against: refused: Not run.",
            "Decisions differ in 1 session, and only wording in 1.",
        ],
    );
    assert_eq!(checkout(), before);
    assert_tidied_up(&project);

    let broken = printed(
        &project,
        &["logs", "--guard", "repo/guard.toml", "--against-ref", "main"],
        BAD_INPUT,
    );
    assert_says(&broken, &["SyntaxError", "2 sessions could not be replayed"]);
    assert!(!broken.contains("No difference"));
}

#[test]
fn a_bad_guard_file_or_ref_is_refused() {
    let project = with_logs();
    project.write("repo/new.toml", ROOTED_PATHS_ON);
    project.write("typo.toml", "[budget]\ntotl = 3");
    for (args, words) in [
        (&["--guard", "typo.toml"][..], "typo.toml, line 2: unknown field `totl`"),
        (&["--against", "absent.toml"], "cannot read the guard file absent.toml"),
        (&["--against-ref", "main"], "has no guard file"),
        (&["--guard", "repo/new.toml", "--guard-ref", "main"], "main does not have the policy"),
        (
            &["--guard", "repo/new.toml", "--guard-ref", "--output=x"],
            "`--output=x` is not a commit",
        ),
        (&["--guard", "repo/new.toml", "--against-ref", "nope"], "`nope` is not a commit"),
        (&["--guard", "typo.toml", "--guard-ref", "main"], "a ref needs a git repository"),
    ] {
        assert_refused(project.muster(&["replay", "logs"]).args(args), BAD_INPUT, &[words]);
    }
    assert_tidied_up(&project);
}

#[test]
fn a_guard_that_hangs_is_ended_with_its_children_at_the_limit_or_by_ctrl_c() {
    for is_interrupted in [false, true] {
        let project = with_logs();
        let timeout = if is_interrupted { DEADLINE.as_secs() * 2 } else { 3 };
        let command = "['sh', '-c', 'sleep 600 & echo $! >> tmp/guards; wait']";
        project.write("guard.toml", &format!("command = {command}\ntimeout = '{timeout}s'"));

        let mut replay = Process::start(&mut project.muster(&[
            "replay",
            "logs/tidy.jsonl",
            "--guard",
            "guard.toml",
        ]));
        project.wait_until_held("guards", 1);
        let children = Census::of(project.holders("guards"));
        if is_interrupted {
            replay.press_ctrl_c();
        }
        assert_eq!(replay.wait(), Some(if is_interrupted { INCONCLUSIVE } else { BAD_INPUT }));
        children.assert_ended();
        fs::remove_file(project.path("tmp/guards")).unwrap();
        assert_tidied_up(&project);
    }
}

#[test]
fn stored_sessions_are_chosen_by_id_campaign_or_round() {
    let project = project(
        "hosts.laptop = { local = true }
         agents.copier = { kind = 'command', command = ['cp', '{{ tree }}/log.jsonl', '.'], logs = 'log.jsonl' }
         scenarios = [{ name = 'look', agent = 'copier', prompt = 'look', checks = [{ kind = 'guard' }, { kind = 'reply', excludes = 'Sorry' }] }]",
    );
    project.commit(&[("log.jsonl", &log("look", &[("read", json!({"path": "a"}), None)]))]);
    project.round(&[]);
    project.write("spring/round-1/mini/snake.jsonl", &snake());
    project.write("spring/round-2/mini/tidy.jsonl", &tidy());
    project.print(&["ingest", "spring"]);

    let files = |args: &[&str]| -> Vec<(String, String)> {
        let split = |session: &Value| {
            let (origin, id) = word(&session["file"]).split_once('#').unwrap();
            (origin.to_owned(), id.to_owned())
        };
        document(&project, args, 0)["sessions"].as_array().unwrap().iter().map(split).collect()
    };
    let campaign = files(&["--campaign", "spring"]);
    let [snake, tidy] = &campaign[..] else { panic!("{campaign:?}") };
    assert!(snake.0.ends_with("snake.jsonl") && tidy.0.ends_with("tidy.jsonl"), "{campaign:?}");
    assert_eq!(files(&["--campaign", "spring", "--round", "2"]), campaign[1..]);
    assert_eq!(files(&["--round", "spring/1"]), campaign[..1]);
    assert_eq!(files(&["--session", &tidy.1, "--session", &snake.1]), campaign);
    assert_eq!(
        files(&["--round", "1"]).iter().map(|it| &*it.0).collect::<Vec<_>>(),
        ["round-1/laptop/look"]
    );

    for (args, words) in
        [(["--round", "2"], "has no session"), (["--session", "zz"], "no session that starts")]
    {
        assert_refused(project.muster(&["replay"]).args(args), BAD_INPUT, &[words]);
    }
}
