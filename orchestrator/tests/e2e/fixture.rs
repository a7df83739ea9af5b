//! Fixtures cut from sessions, and replayed.

use std::{collections::BTreeMap, fs};

use muster_protocol::{Digest, Snapshot};
use serde_json::{Value, json};

use crate::harness::*;

const ROOT: &str = "/home/robin/agent/work";

/// A session log in the making.
struct Log(String);

impl Log {
    fn new(prompt: &str) -> Self {
        let header = json!({"type": "session", "version": 3, "id": "one", "cwd": ROOT});
        Self(format!("{header}\n")).prompt(prompt)
    }

    fn prompt(self, text: &str) -> Self {
        self.message(json!({"role": "user", "content": text}))
    }

    fn message(self, message: impl ToString) -> Self {
        Self(format!("{}{{\"type\":\"message\",\"message\":{}}}\n", self.0, message.to_string()))
    }

    /// The arguments are logged as they are spelled here.
    fn call(self, tool: &str, arguments: impl ToString, text: &str, details: Value) -> Self {
        let arguments = arguments.to_string();
        let block =
            format!(r#"{{"type":"toolCall","id":"1","name":"{tool}","arguments":{arguments}}}"#);
        self.message(format!(r#"{{"role":"assistant","content":[{block}]}}"#)).message(json!({
            "role": "toolResult",
            "toolCallId": "1",
            "content": [{"type": "text", "text": text}],
            "details": details,
        }))
    }

    fn works(self, tool: &str, arguments: impl ToString) -> Self {
        self.call(tool, arguments, "Done.", json!({}))
    }

    fn fails(self, tool: &str, arguments: Value) -> Self {
        self.call(tool, arguments, "No.", json!({"status": "error"}))
    }

    fn write(self, path: &str, content: &str) -> Self {
        self.works("write", json!({"path": path, "content": content}))
    }

    fn publish(self, folder: &str, files: &[(&str, &str)]) -> Self {
        let receipt = json!({"sha256": digest(files), "relativeDirectory": folder});
        self.call("preview", json!({"relativeDirectory": "site"}), "Published.", receipt)
    }

    fn save(self) -> Project {
        let project = Project::new();
        project.write("log.jsonl", &self.0);
        project
    }
}

fn digest(files: &[(&str, &str)]) -> Digest {
    let files: BTreeMap<_, _> = files.iter().map(|&(path, it)| (path.into(), it.into())).collect();
    Snapshot::new(files).unwrap().digest()
}

impl Project {
    /// Gives the document, and the warnings.
    #[track_caller]
    fn fixture(&self, args: &[&str]) -> (Value, String) {
        let cut = Round::printed_by(Process::start(self.muster(&["fixture"]).args(args)));
        assert_eq!(cut.exit, 0, "{}", cut.stderr);
        (cut.document, cut.stderr)
    }

    #[track_caller]
    fn stops(&self, args: &[&str]) -> Value {
        let replay = succeed(self.muster(&["replay", "--json"]).args(args));
        replay.parse::<Value>().unwrap()["sessions"][0]["turns"].take()
    }
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// Two turns that change a site in every way, and publish it after each.
fn site() -> Log {
    let edits =
        json!([{"oldText": "Tides", "newText": "Moons"}, {"oldText": "low", "newText": "new"}]);
    let wrapped =
        json!({"id": "openclaw:core:edit", "args": {"path": "site/index.html", "edits": edits}});
    let patch = "*** Begin Patch\n*** Update File: site/a.css\n*** Move to: site/b.css\n-red\n+blue\n\
                 *** Add File: site/a.js\n+go()\n*** Delete File: notes.txt\n*** End Patch";
    Log::new("Create a site in the folder site.")
        .write(&format!("{ROOT}/site/index.html"), "Tides: high")
        .write("./site/a.css", "red\n")
        .write("notes.txt", "to do")
        .fails("write", json!({"path": "site/index.html", "content": "lost"}))
        .works("edit", r#"{"path": "site/index.html",  "oldText": "h\u0069gh", "newText": "low"}"#)
        .publish("site", &[("index.html", "Tides: low"), ("a.css", "red\n")])
        .prompt("Make it about the moon.")
        .works("tool_call", wrapped)
        .works("apply_patch", json!({"input": patch}))
        .publish("site", &[("index.html", "Moons: new"), ("b.css", "blue\n"), ("a.js", "go()\n")])
}

#[test]
fn a_fixture_has_its_calls_byte_for_byte_and_the_workspace_that_they_met() {
    let project = site().save();
    let args = ["log.jsonl", "--turn", "1", "--calls", "5-6"];
    let (fixture, warnings) = project.fixture(&args);

    assert_eq!(warnings, "");
    assert_eq!(fixture["version"], 1);
    assert_eq!(fixture["source"]["sha256"], json!(Digest::of(site().0)));
    assert_eq!(each(&fixture["turns"][0]["calls"], "call"), json!([5, 6]));
    assert_eq!(
        fixture["workspace"]["files"],
        json!({"site/index.html": "Tides: high", "site/a.css": "red\n", "notes.txt": "to do"})
    );
    let spelled = r#"{"path": "site/index.html",  "oldText": "h\u0069gh", "newText": "low"}"#;
    assert_says(&succeed(project.muster(&["fixture"]).args(args)), &[spelled]);
}

#[test]
fn every_published_digest_is_checked_against_the_rebuilt_files() {
    let (fixture, _) = site().save().fixture(&["log.jsonl", "--turn", "2"]);

    assert_eq!(each(&fixture["turns"], "turn"), json!([2]));
    assert_eq!(each(&fixture["publications"], "check"), json!(["match", "match"]));
    let last = word(&fixture["publications"][1]["sha256"]);
    assert_eq!(fixture["snapshots"][last]["index.html"], "Moons: new");
}

#[test]
fn a_write_that_a_guard_routed_is_rebuilt_where_it_landed() {
    let (write, landed) =
        (json!({"path": "/site/index.html", "content": "Hi"}), "Playground/site-2");
    let said = format!("Successfully wrote 2 bytes to {ROOT}/{landed}/index.html");
    let log = Log::new("make a site").call("write", write, &said, json!({}));
    let (fixture, _) = log.publish(landed, &[("index.html", "Hi")]).save().fixture(&["log.jsonl"]);

    assert_eq!(each(&fixture["publications"], "check"), json!(["match"]));
}

#[test]
fn what_could_not_be_rebuilt_is_said_and_not_hidden() {
    let log = Log::new("Mend it.")
        .write("site/index.html", "old")
        .works("exec", json!({"command": "echo new > site/index.html"}))
        .works("edit", json!({"path": "theirs.txt", "oldText": "a", "newText": "b"}))
        .write("../outside.txt", "x")
        .publish("site", &[("index.html", "new\n")]);
    let (fixture, warnings) = log.save().fixture(&["log.jsonl", "--calls", "5"]);

    assert_eq!(each(&fixture["gaps"], "call"), json!([2, 3, 4]));
    assert_eq!(
        fixture["workspace"]["files"],
        json!({"site/index.html": "old", "theirs.txt": null})
    );
    assert_eq!(fixture["publications"][0]["check"], "mismatch");
    assert_eq!(fixture["publications"][0]["rebuilt"], json!(digest(&[("index.html", "old")])));
    assert_says(&warnings, &["call 2: a command ran", "call 5", "do not match"]);
}

#[test]
fn private_paths_names_and_secrets_are_removed_and_a_digest_that_this_breaks_says_so() {
    let token = format!("ghp_{}", "k3y".repeat(12));
    let page = format!("By robin, with {token}");
    let cut_short = format!("{} {token}", "x".repeat(220));
    let log = Log::new(&format!("Use {ROOT}/site and /Users/kitmoss/logo.png"))
        .write(&format!("{ROOT}/site/index.html"), &page)
        .call("read", json!({"path": "/home/robin/.netrc"}), &cut_short, json!({"status": "error"}))
        .publish("site", &[("index.html", &page)]);
    let (fixture, warnings) = log.save().fixture(&["log.jsonl"]);

    let text = fixture.to_string();
    for private in ["robin", "kitmoss", "agent/work", "k3y"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    assert_eq!(fixture["turns"][0]["calls"][0]["arguments"]["path"], "/workspace/site/index.html");
    let scrubbed = [("index.html", "By user, with [REDACTED]")];
    assert_eq!(fixture["snapshots"][digest(&scrubbed).to_string()]["index.html"], scrubbed[0].1);
    assert_eq!(fixture["publications"][0]["sha256"], json!(digest(&[("index.html", &page)])));
    assert_eq!(fixture["publications"][0]["check"], "match_before_redaction");
    assert_says(&warnings, &["only before redaction"]);
}

#[test]
fn a_routing_decision_that_redaction_changes_is_reported() {
    let log = Log::new("make a game").fails("write", json!({"path": "/agent/index.html"}));
    let (fixture, warnings) = log.save().fixture(&["log.jsonl"]);

    assert_eq!(each(&fixture["gaps"], "call"), json!([1]));
    assert_says(&warnings, &["decides this call differently"]);
}

#[test]
fn a_replayed_fixture_stops_where_its_source_does() {
    let mut log = Log::new("make me a snake game")
        .fails("write", json!({"path": "/snake-game/index.html", "content": "<p>"}))
        .fails("tool_call", json!({"id": "preview", "args": {"relativeDirectory": "snake-game"}}))
        .fails("read", json!({"path": format!("{ROOT}/snake-game/index.html")}))
        .call("exec", json!({"command": "rg snake"}), "", json!({"exitCode": 1}))
        .prompt("Is it there?");
    for _ in 0..12 {
        log = log.works("read", json!({"path": format!("{ROOT}/notes.txt")}));
    }
    let project = log.save();
    project.write("routed.toml", "routing.enabled = true");
    project.write("lenient.toml", "[[excuses]]\ntool = 'exec'\nexit_code = 1");
    let said = succeed(&mut project.muster(&["fixture", "log.jsonl", "--out", "case.json"]));
    assert_says(&said, &["Wrote case.json: 2 turns, 16 calls"]);

    let stops = project.stops(&["case.json"]);
    assert_eq!(each(&stops, "stopped_at"), json!([4, 10]));
    assert_eq!(each(&stops, "limit"), json!(["consecutive", "no_progress"]));
    assert_eq!(stops, project.stops(&["log.jsonl"]));
    for guard in ["routed.toml", "lenient.toml"] {
        let under_guard = project.stops(&["case.json", "--guard", guard]);
        assert_eq!(under_guard, project.stops(&["log.jsonl", "--guard", guard]));
        assert_ne!(under_guard, stops, "{guard}");
    }
}

#[test]
fn a_compressed_log_and_a_stored_session_give_the_same_fixture() {
    let project = site().save();
    let (plain, _) = project.fixture(&["log.jsonl"]);
    succeed(project.command("gzip").arg("log.jsonl"));

    let (packed, _) = project.fixture(&["log.jsonl.gz"]);
    let file = fs::read(project.path("log.jsonl.gz")).unwrap();
    assert_eq!(packed["source"]["sha256"], json!(Digest::of(file)));
    assert_eq!(packed["source"]["plain_sha256"], plain["source"]["sha256"]);
    assert_eq!(packed["turns"], plain["turns"]);

    succeed(&mut project.muster(&["ingest", "log.jsonl.gz"]));
    assert_eq!(project.fixture(&[&word(&plain["source"]["sha256"])[..8]]).0, plain);
    assert_refused(&mut project.muster(&["fixture", "0000000"]), BAD_INPUT, &["no session"]);
}

#[test]
fn a_bad_request_is_refused_with_its_cause_and_nothing_is_overwritten() {
    let project = site().save();
    project.write("notes.txt", "not a log");
    for (args, says) in [
        ("gone.jsonl", "cannot read gone.jsonl"),
        ("notes.txt", "not in a format"),
        ("log.jsonl --turn 3 --out notes.txt", "the session has 2 turns"),
        ("log.jsonl --turn 0", "no turn 0"),
        ("log.jsonl --calls 1-2", "--turn"),
        ("log.jsonl --turn 2 --calls 2-9", "turn 2 has 3 calls"),
        ("log.jsonl --calls 3-1", "rising range"),
        ("log.jsonl --out ./log.jsonl", "the log itself"),
        ("log.jsonl --out gone/case.json", "cannot write"),
    ] {
        assert_refused(project.muster(&["fixture"]).args(args.split(' ')), BAD_INPUT, &[says]);
    }
    assert_eq!(fs::read_to_string(project.path("notes.txt")).unwrap(), "not a log");
    assert_eq!(fs::read_to_string(project.path("log.jsonl")).unwrap(), site().0);
}

#[test]
fn a_damaged_or_newer_fixture_is_not_replayed() {
    let project = site().save();
    let whole = succeed(&mut project.muster(&["fixture", "log.jsonl", "--turn", "2"]));
    for (text, says) in [
        (whole[..whole.len() / 2].to_owned(), "damaged"),
        (whole.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (whole.replace("\"notes.txt\":", "\"../notes.txt\":"), "not a path in the workspace"),
    ] {
        project.write("case.json", &text);
        let mut replay = Process::start(&mut project.muster(&["replay", "case.json"]));
        assert_eq!(replay.wait(), Some(BAD_INPUT));
        let said = replay.stderr() + &String::from_utf8_lossy(&replay.stdout());
        assert_says(&said, &["case.json", says]);
    }
}
