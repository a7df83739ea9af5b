//! Public sessions against the counts in their manifest, and OpenClaw's export and sidecars.

use std::{collections::BTreeSet, env, fs, path::PathBuf};

use muster_transcript::{CallResult, Kind, SNIFF_BYTES, Session, read, sniff};

/// Where Muster rightly differs from the manifest: the file, the column, Muster's count, and why.
const DIFFERENCES: [(&str, &str, usize, &str); 3] = [
    (
        "atif/letta-cleanup.json",
        "tool_results",
        1,
        "the second observation is the environment's: it names no call, and none is waiting",
    ),
    (
        "claude-code/edge-cases.jsonl",
        "bad_lines",
        5,
        "beside three lines that are no objects, two messages have no content to read",
    ),
    (
        "codex/rewind.jsonl",
        "user_turns",
        3,
        "two turns are copies that the rewind made, under the same ids; three were run",
    ),
];

fn data(path: &str) -> PathBuf {
    let folder = env::var_os("MUSTER_TEST_DATA").expect("MUSTER_TEST_DATA names the data folder");
    PathBuf::from(folder).join(path)
}

fn bytes(path: &str) -> Vec<u8> {
    fs::read(data(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn kind(path: &str) -> Option<Kind> {
    let file = bytes(path);
    sniff(&file[..file.len().min(SNIFF_BYTES)])
}

fn session(path: &str) -> Session {
    assert_eq!(kind(path), Some(Kind::Session), "{path}");
    read(&bytes(path)[..]).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// As the manifest counts: calls apart from results, and every result with a reason as failed.
fn counts(session: &Session) -> [(&'static str, usize); 5] {
    let calls = || session.turns.iter().flat_map(|turn| &turn.calls);
    let results = || calls().filter_map(|call| call.result.as_ref());
    [
        ("user_turns", session.turns.len()),
        ("tool_calls", calls().filter(|call| !call.arguments.is_empty()).count()),
        ("tool_results", results().count()),
        ("failed_results", results().filter_map(CallResult::reason).count()),
        ("bad_lines", session.damaged_lines),
    ]
}

#[test]
fn every_public_session_gives_the_counts_in_the_manifest() {
    let manifest = fs::read_to_string(data("public/MANIFEST.tsv")).unwrap();
    let mut rows = manifest.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let (mut listed, mut differences) = (BTreeSet::new(), BTreeSet::new());

    for row in rows {
        let cell = |column| row[header.iter().position(|&name| name == column).unwrap()];
        let Some(file) = cell("file").strip_prefix("sessions/") else { continue };
        let path = format!("public/sessions/{file}");
        let session = session(&path);
        assert_eq!(Some(session.format.as_str()), file.split('/').next());

        for (column, count) in counts(&session) {
            if count.to_string() != cell(column) {
                differences.insert((file, column, count));
            }
        }
        listed.insert(data(&path));
    }

    let explained = DIFFERENCES.iter().map(|&(file, column, count, _)| (file, column, count));
    assert_eq!(differences, explained.collect());
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(listed, entries(data("public/sessions")).flat_map(entries).collect());
}

#[test]
fn recorded_refusals_and_interruptions_are_told_from_failures() {
    for (path, expected) in [
        ("public/sessions/claude-code/ask-user-question.jsonl", [0, 7, 0]),
        ("public/sessions/claude-code/tool-error.jsonl", [1, 0, 0]),
        ("public/sessions/codex/permission-prompt.jsonl", [0, 1, 0]),
        ("public/sessions/openclaw/pi-v1-large.jsonl", [17, 0, 2]),
    ] {
        let calls = session(path).turns.into_iter().flat_map(|turn| turn.calls);
        let kinds: Vec<_> = calls.filter_map(|call| Some(call.result?.as_str())).collect();
        let count = |kind| kinds.iter().filter(|&&found| found == kind).count();
        assert_eq!(["failed", "refused", "cancelled"].map(count), expected, "{path}");
    }
}

#[test]
fn recorded_tokens_are_counted_once() {
    for (path, input, output) in [
        ("openclaw/v6-k-llama.jsonl", 2089, 100),
        ("public/sessions/atif/terminus2.json", 2252, 160),
        ("public/sessions/claude-code/tool-error.jsonl", 94_274, 244),
        ("public/sessions/codex/compaction.jsonl", 30_256, 5),
        ("public/sessions/codex/rewind.jsonl", 87_708, 15),
    ] {
        let tokens = session(path).tokens();
        assert_eq!((tokens.input, tokens.output), (input, output), "{path}");
    }
}

#[test]
fn an_export_gives_the_calls_of_the_session_that_it_was_made_from() {
    let calls = |path| -> Vec<_> {
        let calls = session(path).turns.into_iter().flat_map(|turn| turn.calls);
        calls.map(|call| (call.tool, call.model_round, call.result.map(|r| r.as_str()))).collect()
    };
    let exported = calls("openclaw/extra/v9-export-events.jsonl");
    assert_eq!(exported.len(), 12);
    assert_eq!(exported[0], ("write".into(), 1, Some("refused")));
    assert_eq!(exported, calls("openclaw/v9-h-plugin-wrapped.jsonl"));
}

#[test]
fn sidecars_are_passed_over() {
    for path in ["extra/v6-sessions.json", "extra/v6-hooks.jsonl", "expected.json"] {
        assert_eq!(kind(&format!("openclaw/{path}")), None, "{path}");
    }
}
