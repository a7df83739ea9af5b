//! The protocol, and programs that break it.

use std::fs;

use serde_json::Value;

use crate::{log::*, *};

/// Answers the messages of the session and of its turn, as far as the first call.
const OPENING: &str =
    r#"read -r _; echo '{"id":1,"protocol":1}'; read -r _; echo '{"id":2}'; read -r _"#;

/// Answers all of a session with one call.
const WHOLE: &str =
    r#"for id in 1 2 3 4; do read -r _; echo '{"id":'$id',"protocol":1,"decision":"allow"}'; done"#;

fn one_read() -> Log {
    Log::new("look").read("a.txt", ok("A"))
}

fn fault(timeout: &str, script: &str) -> Unreplayed {
    let toml = format!("timeout = '{timeout}'\ncommand = {}", json!(["sh", "-c", script]));
    // Both sides break alike, which must not pass for agreement.
    attempt(&one_read(), guard(&toml), Some(guard(&toml))).unwrap_err()
}

#[test]
fn a_program_is_told_of_each_call_and_of_how_it_went() {
    let notes = tempfile::NamedTempFile::new().unwrap();
    let spy = scripted(&format!(
        "fs.appendFileSync({}, JSON.stringify(m) + '\\n');
         if (m.type === 'before') return {{ decision: 'rewrite', arguments: {{ path: 'b.txt', content: null }} }};",
        json!(notes.path())
    ));
    replay(&Log::new("go").wrapped().write("/a.txt", refused("No.")), spy);

    let notes = fs::read_to_string(notes).unwrap();
    let notes: Vec<Value> = notes.lines().map(|line| line.parse().unwrap()).collect();
    let before = json!({
        "id": 3, "type": "before", "call": 1, "model_round": 1, "call_id": "c", "tool": "write",
        "wrapper": "openclaw:core:write", "arguments": {"path": "/a.txt", "content": "<canvas>"},
    });
    let after = json!({
        "id": 4, "type": "after", "call": 1, "model_round": 1, "call_id": "c", "tool": "write",
        "wrapper": "openclaw:core:write", "arguments": {"path": "b.txt"},
        "result": {"outcome": "succeeded", "text": "Successfully wrote 0 bytes to b.txt",
                   "details": null, "is_error": false, "simulated": true},
    });
    assert_eq!(notes, [before, after]);
}

#[test]
fn a_program_can_stop_a_turn_before_a_call_or_after_it() {
    let log = Log::snake(false).prompt("again").read("a.txt", ok(""));
    for moment in ["before", "after"] {
        let stop = "{ decision: 'stop', reason: 'Enough.', limit: 'total' }";
        let program =
            scripted(&format!("if (m.type === '{moment}' && m.call === 3) return {stop}"));
        let turns = json!(replay(&log, program).turns);
        let ends = |turn: &Value| json!([turn["stopped_at"], turn["limit"], turn["reason"]]);
        assert_eq!(ends(&turns[0]), json!([3, "total", "Enough."]));
        assert_eq!(ends(&turns[1]), json!([null, null, null]));
    }
}

#[test]
fn the_workspace_is_on_disk_with_what_was_found_written_and_edited() {
    let edit = json!({"path": "new/a.html", "edits": [{"oldText": "canvas", "newText": "svg"}]});
    let log = Log::new("go")
        .write(&format!("{ROOT}/new/a.html"), wrote("new/a.html"))
        .call("edit", edit, ok(""))
        .write("../escaped.txt", ok(""))
        .read("old.txt", ok("older"));
    let program = scripted(
        "const at = (path) => `${session.workspace}/${path}`, read = (path) => fs.readFileSync(at(path));
         if (m.call === 1 && m.arguments.path !== at('new/a.html')) throw new Error('not relocated');
         const reason = `${read('old.txt')} ${m.call === 4 && read('new/a.html')} ${fs.readdirSync(at('..'))}`;
         if (m.call === 4) return { decision: 'stop', reason };",
    );
    assert_eq!(replay(&log, program).turns[0].reason.as_deref(), Some("older <svg> workspace"));
}

#[test]
fn no_session_sees_what_another_left() {
    let program = scripted(
        "const marks = [session.workspace, process.env.TMPDIR].map((folder) => `${folder}/mark`);
         if (m.type === 'after') return;
         if (globalThis.seen || marks.some(fs.existsSync)) return { decision: 'stop' };
         marks.forEach((mark) => fs.writeFileSync(mark, globalThis.seen = 'x'));",
    );
    let (log, mut stops) = (one_read().read("b.txt", ok("")), Vec::new());
    Replay::new(program, None).run([(); 5].map(|()| source(&log)), |session| {
        stops.push(session.unwrap().session.turns[0].stopped_at);
    });
    assert_eq!(stops, [Some(2); 5]);
}

#[test]
fn a_program_that_dies_or_talks_nonsense_is_an_error() {
    let answering = |answer: &str| format!("{OPENING}; echo '{answer}'; cat >/dev/null");
    for (script, words) in [
        ("exit 0".into(), "at the session's start: it exited with code 0 without answering"),
        (format!("{OPENING}; kill -9 $$"), "at turn 1, call 1: it was ended by signal: 9"),
        (format!("{OPENING}; sleep 600 & exit 3"), "exited with code 3 without answering"),
        (r#"read -r _; echo '{"id":1,"protocol":2}'"#.into(), "it speaks protocol 2, and Muster 1"),
        (r#"read -r _; echo '{"id":1}'"#.into(), r#"lacks "protocol": 1"#),
        (answering("hello"), "it printed `hello`, which is not a JSON object"),
        (answering(r#"[3, 1, "allow"]"#), "is not a JSON object"),
        (answering(r#"{"id":3}"#), r#"lacks a "decision""#),
        (answering(r#"{"id":3,"decision":"maybe"}"#), "unknown variant `maybe`"),
        (answering(r#"{"id":3,"decision":"refuse"}"#), r#"lacks a "reason""#),
        (answering(r#"{"id":3,"decision":"rewrite"}"#), r#"lacks "arguments""#),
        (r#"yes '{"id":1,"protocol":1,"decision":"allow"}'"#.into(), "should have the id 2"),
        ("cat /dev/zero".into(), "a line longer than the limit of 32 MiB"),
        (format!("{WHOLE}; echo more"), "at the session's end: it printed `more` unasked"),
        (format!("{WHOLE}; exit 5"), "at the session's end: it exited with code 5"),
    ] {
        let Unreplayed { reason, .. } = fault("2m", &script);
        assert!(reason.contains(words), "{script}: {reason}");
    }

    let missing = attempt(&one_read(), guard("command = ['./no-such-guard']"), None).unwrap_err();
    assert!(missing.reason.contains("cannot start"), "{}", missing.reason);
}

#[test]
fn a_program_that_hangs_is_an_error_that_names_the_limit() {
    for script in ["sleep 600", "yes >&2", "exec >&-; sleep 600", &format!("{WHOLE}; sleep 600")] {
        let Unreplayed { reason, stderr, .. } = fault("300ms", script);
        assert!(reason.contains("within the limit of 300ms"), "{script}: {reason}");
        assert!(stderr.len() <= 2000);
    }
}

#[test]
fn a_program_that_reads_nothing_cannot_stall_a_long_message() {
    let toml = r#"timeout = '1s'
        command = ['sh', '-c', 'echo "{\"id\":1,\"protocol\":1}"; echo "{\"id\":2}"; sleep 600']"#;
    let error = attempt(&Log::new(&"x".repeat(1 << 20)), guard(toml), None).unwrap_err();
    assert!(error.reason.contains("within the limit of 1s"), "{}", error.reason);
}

#[test]
fn an_error_has_the_end_of_standard_error() {
    let Unreplayed { stderr, .. } = fault("2m", "seq 100000 >&2; echo 'out of cheese' >&2; exit 1");
    assert!(stderr.ends_with("100000\nout of cheese") && stderr.len() <= 2000, "{stderr}");
}
