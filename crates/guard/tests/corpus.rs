//! Recorded sessions through the guard, from the folder that `MUSTER_TEST_DATA` names.

use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    path::PathBuf,
};

use muster_guard::{Decision, Guard, Listing, Outcome, Policy, audit};
use muster_transcript::Turn;
use serde_json::{Value, json};

fn data(path: &str) -> PathBuf {
    let data = env::var_os("MUSTER_TEST_DATA").expect("MUSTER_TEST_DATA names the data folder");
    PathBuf::from(data).join(path)
}

fn row(turn: &Turn) -> Value {
    let audit = audit(&Policy::default(), turn);
    json!({
        "calls": audit.calls,
        "failed": audit.failed,
        "stopped_at": audit.stop.map(|stop| stop.call),
        "limit": audit.stop.map(|stop| stop.limit),
    })
}

#[test]
fn every_recorded_log_gives_its_expected_turns() {
    let folder = data("openclaw");
    let mut expected: BTreeMap<String, Vec<Value>> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());

    for entry in fs::read_dir(&folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".jsonl") {
            let session = muster_transcript::read(File::open(folder.join(&name)).unwrap()).unwrap();
            assert_eq!(session.damaged_lines, 0, "{name}");
            let rows = session.turns.iter().map(row).collect();
            assert_eq!(Some(rows), expected.remove(&name), "{name}");
        }
    }
    assert!(expected.is_empty(), "no log for {:?}", expected.keys());
}

#[test]
fn the_fleet_sessions_stop_where_the_fleets_guard_stopped_them() {
    for (host, call) in [("strixy", 11), ("windows-laptop-wsl-beta", 40)] {
        let log = File::open(data(&format!("openclaw/fleet-{host}-r107.jsonl"))).unwrap();
        let session = muster_transcript::read(log).unwrap();
        assert_eq!(row(&session.turns[0])["stopped_at"], call);
    }
}

#[test]
fn the_playground_sessions_get_their_recorded_refusals() {
    let sessions: Vec<Value> =
        serde_json::from_slice(&fs::read(data("ods/playground-sessions.json")).unwrap()).unwrap();
    assert_eq!(sessions.len(), 2);
    let policy = Policy::parse("routing.enabled = true").unwrap();

    for session in &sessions {
        for mut guard in [Guard::auditing(policy.clone()), Guard::live(policy.clone())] {
            guard.begin_turn(session["ownerPrompt"].as_str().unwrap());
            let tripping = session["trippingCall"].as_u64().unwrap();
            for (number, call) in (1..).zip(session["calls"].as_array().unwrap()) {
                let place = format!("{}, call {number}", session["label"]);
                guard.begin_round();
                let tool = call["tool"].as_str().unwrap();
                let reason = match guard.before(tool, &call["args"], &Listing::new("/workspace")) {
                    Decision::Refuse { reason } => reason,
                    Decision::Run { .. } => String::new(),
                };
                let failed = call["recorded"]["isError"] == true;
                guard.after(if failed { Outcome::FAILED } else { Outcome::Succeeded });

                let opening = match call["resultKind"].as_str().unwrap() {
                    "generic path refusal" => "Not written. A new project needs a folder",
                    "exec-before-write refusal" => "Not run. Commands wait",
                    _ => "",
                };
                assert!(reason.starts_with(opening), "{place}: {reason}");
                let was_refused = call["recorded"]["state"] == "blocked" || number > tripping;
                assert_eq!(!reason.is_empty(), was_refused, "{place}");
                assert_eq!(guard.stopped().is_some(), number >= tripping, "{place}");
            }
        }
    }
}

#[test]
fn the_website_chain_is_never_routed() {
    let prompts: BTreeMap<String, String> =
        serde_json::from_slice(&fs::read(data("ods/journey-prompts.json")).unwrap()).unwrap();
    assert_eq!(prompts.len(), 3);
    for (name, prompt) in prompts {
        let mut guard = Guard::live(Policy::parse("routing.enabled = true").unwrap());
        guard.begin_turn(&prompt);
        let decision = guard.before("write", &json!({"path": "a/b.html"}), &Listing::default());
        assert_eq!(decision, Decision::Run { routed: None }, "{name}");
    }
}
