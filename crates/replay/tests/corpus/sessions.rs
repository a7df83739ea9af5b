//! Recorded sessions through policies, and through a plugin.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use muster_guard::Policy;
use muster_replay::{Guard, GuardFile, Kind, Program, Replay, Replayed, Source};
use serde_json::{Value, json};

fn data(path: &str) -> PathBuf {
    let data = env::var_os("MUSTER_TEST_DATA").expect("MUSTER_TEST_DATA names the data folder");
    PathBuf::from(data).join(path)
}

fn replay(path: &Path, guard: Guard, against: Option<Guard>) -> Vec<Replayed> {
    let mut all = Vec::new();
    Replay::new(guard, against).run(Source::under(path), |session| all.push(session.unwrap()));
    all
}

fn routing(rooted_paths: bool) -> Guard {
    let toml = format!("routing = {{ enabled = true, rooted_paths = {rooted_paths} }}");
    Guard::Policy(Policy::parse(&toml).unwrap().into())
}

#[test]
fn every_recorded_log_gives_its_expected_turns() {
    let folder = data("openclaw");
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();

    let turns = |Replayed { session, .. }| {
        let name = Path::new(&session.file).strip_prefix(&folder).unwrap().display().to_string();
        assert_eq!(session.damaged_lines, 0, "{name}");
        (!name.starts_with("extra/")).then(|| (name, json!(session.turns)))
    };
    let found = replay(&folder, Guard::default(), None).into_iter().filter_map(turns);
    assert_eq!(found.collect::<BTreeMap<_, _>>(), expected);
}

#[test]
fn every_public_log_stops_where_its_audit_does() {
    let sessions = replay(&data("public/sessions"), Guard::default(), None);
    assert!(sessions.len() > 10);
    for Replayed { session, .. } in sessions {
        let log = muster_transcript::decompress(fs::File::open(&session.file).unwrap()).unwrap();
        let audit = |turn| muster_guard::audit(&Policy::default(), turn).stop.map(|stop| stop.call);
        let turns = muster_transcript::read(log).unwrap().turns;
        let stops = session.turns.iter().map(|turn| turn.stopped_at);
        assert!(stops.eq(turns.iter().map(audit)), "{}", session.file);
    }
}

#[test]
fn rooted_paths_keep_the_recorded_snake_game_from_its_stop() {
    let log = data("openclaw/v6-b-snake.jsonl");
    let Replayed { session, difference } =
        replay(&log, routing(false), Some(routing(true))).remove(0);

    assert_eq!(session.turns[0].stopped_at, Some(4));
    assert_eq!(session.against.unwrap()[0].stopped_at, None);
    let first = difference.unwrap().first;
    assert_eq!((first.turn, first.call, first.kind), (1, 1, Kind::Decision));
}

/// The plugin decides as the recorded one did, and writes down each event.
#[test]
fn a_plugin_gets_the_events_that_openclaw_gave_for_the_same_session() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("spy.mjs"), include_str!("../replay/plugins/spy.mjs")).unwrap();
    let notes = folder.path().join("events.jsonl");
    let config = json!({ "notes": notes }).to_string();
    let toml = format!(
        "command = ['node', '{{{{ adapter }}}}', 'spy.mjs', '--plugin-config', '{config}']"
    );
    let Ok(GuardFile::Program { command, timeout }) = GuardFile::parse(&toml) else { panic!() };
    let program = Program::new("spy".into(), &command, timeout, folder.path(), None).unwrap();
    replay(&data("openclaw/v6-h-plugin.jsonl"), Guard::Program(program), None);

    let outlines = |path: &Path| -> Vec<Value> {
        let outline = |line: &str| {
            let Value::Object(note) = line.parse().unwrap() else { panic!("{line}") };
            let (event, context) = (&note["event"], note["ctx"].as_object().unwrap());
            let keys: Vec<_> = context.keys().filter(|key| *key != "trace").collect();
            let fails = event.get("error").is_some();
            json!([
                note["hook"],
                event["toolName"],
                event["toolCallId"],
                event["params"],
                fails,
                keys
            ])
        };
        fs::read_to_string(path).unwrap().lines().map(outline).collect()
    };
    let (ours, recorded) = (outlines(&notes), outlines(&data("openclaw/extra/v6-hooks.jsonl")));
    assert_eq!(ours.len(), 22);
    assert_eq!(ours, recorded[..ours.len()]);
}
