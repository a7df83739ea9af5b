//! Audits recorded OpenClaw logs, from the folder that `MUSTER_TEST_DATA` names.

use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    path::PathBuf,
};

use muster_guard::{Policy, audit};
use muster_transcript::Turn;
use serde_json::{Value, json};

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
    let data = env::var_os("MUSTER_TEST_DATA").expect("MUSTER_TEST_DATA names the data folder");
    let folder = PathBuf::from(data).join("openclaw");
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
