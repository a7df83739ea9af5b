//! Logs as OpenClaw writes them, whole and damaged.

use std::io::{self, Read};

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::*;

const HEADER: &str = "{\"type\":\"session\",\"version\":3}\n";

fn line(message: Value) -> String {
    format!("{}\n", json!({"type": "message", "message": message}))
}

fn user(text: &str) -> String {
    line(json!({"role": "user", "content": [{"type": "text", "text": text}]}))
}

fn call(id: &str, tool: &str, arguments: Value) -> String {
    let block = json!({"type": "toolCall", "id": id, "name": tool, "arguments": arguments});
    line(json!({"role": "assistant", "content": [block], "stopReason": "toolUse"}))
}

fn result(id: &str, tool: &str, mut fields: Value) -> String {
    fields["role"] = "toolResult".into();
    fields["toolCallId"] = id.into();
    fields["toolName"] = tool.into();
    line(fields)
}

fn error(text: &str) -> Value {
    json!({"isError": true, "content": [{"type": "text", "text": text}]})
}

fn wrap(inner: Value) -> Value {
    json!({"isError": false, "details": {"tool": {"name": "exec"}, "result": inner}})
}

fn session(lines: &[String]) -> Session {
    read(HEADER.as_bytes().chain(lines.concat().as_bytes())).unwrap()
}

fn failures(turn: &Turn) -> Vec<Option<&str>> {
    turn.calls.iter().map(Call::failure).collect()
}

fn failure_of(fields: Value) -> Option<String> {
    session(&[result("a", "exec", fields)]).turns[0].calls[0].failure().map(str::to_owned)
}

fn sample() -> String {
    [
        HEADER.to_owned(),
        user("Build a café page"),
        call("a", "tool_call", json!({"id": "exec", "args": {"command": "ls"}})),
        result("a", "tool_call", wrap(json!({"details": {"exitCode": 2}}))),
        line(json!({"role": "assistant", "content": [], "stopReason": "stop"})),
    ]
    .concat()
}

#[test]
fn each_prompt_starts_a_turn() {
    let session = session(&[
        user("one"),
        call("a", "write", json!({"path": "index.html"})),
        result("a", "write", json!({})),
        line(json!({"role": "user", "content": "two"})),
    ]);

    let write = Call {
        tool: "write".into(),
        wrapped: false,
        arguments: r#"{"path":"index.html"}"#.into(),
        result: Some(CallResult::Succeeded),
    };
    let turns = vec![
        Turn { prompt: "one".into(), calls: vec![write], stop: Some(Stop::ToolUse) },
        Turn { prompt: "two".into(), calls: vec![], stop: None },
    ];
    assert_eq!(session, Session { format: Format::OpenClaw, turns, damaged_lines: 0 });
}

#[test]
fn the_last_response_says_how_a_turn_stopped() {
    let response =
        |reason| line(json!({"role": "assistant", "stopReason": reason, "errorMessage": "500"}));
    for (reason, stop) in [
        ("stop", Stop::Answered),
        ("length", Stop::Length),
        ("aborted", Stop::Aborted),
        ("error", Stop::Error { message: "500".into() }),
    ] {
        let session = session(&[user("go"), response("error"), response(reason)]);
        assert_eq!(session.turns[0].stop, Some(stop));
    }
}

#[test]
fn a_failure_is_found_whether_or_not_it_is_wrapped() {
    for (fields, reason) in [
        (error("no such\nfile"), "no such file"),
        (json!({"content": "{}", "details": {"status": "error", "error": "threw"}}), "threw"),
        (json!({"content": "Not written", "details": {"status": "blocked"}}), "Not written"),
        (json!({"details": {"status": "failed"}}), "no reason was logged"),
        (json!({"content": "oops", "details": {"exitCode": 3}}), "exit code 3: oops"),
    ] {
        assert_eq!(failure_of(fields.clone()).as_deref(), Some(reason));
        assert_eq!(failure_of(wrap(fields.clone())).as_deref(), Some(reason));
        assert_eq!(failure_of(wrap(wrap(fields))).as_deref(), Some(reason));
    }
}

#[test]
fn nothing_else_is_a_failure() {
    for fields in [
        json!({"content": "Error: failed"}),
        json!({"details": {"status": "completed", "exitCode": 0}}),
        json!({"details": {"status": 500, "exitCode": "1", "result": "error"}}),
        json!({"details": ["failed", 1]}),
        wrap(wrap(wrap(error("too deep")))),
    ] {
        assert_eq!(failure_of(fields.clone()), None, "{fields}");
    }
}

#[test]
fn a_wrapped_call_counts_once_under_its_inner_name() {
    let session = session(&[
        call("a", "tool_call", json!({"id": "openclaw:core:write", "args": {}})),
        line(json!({"role": "custom", "customType": "openclaw.nested-tool.v1"})),
        result("a", "tool_call", error("refused")),
        result("b", "tool_call", wrap(json!({}))),
        call("c", "tool_call", json!({})),
    ]);

    let tools: Vec<_> = session.turns[0].calls.iter().map(|c| (&*c.tool, c.wrapped)).collect();
    assert_eq!(tools, [("write", true), ("exec", true), ("tool_call", false)]);
}

#[test]
fn a_result_goes_to_the_nearest_unanswered_call_or_stands_alone() {
    let session = session(&[
        call("a", "exec", json!({})),
        user("again"),
        call("a", "read", json!({})),
        call("b", "read", json!({})),
        result("b", "read", error("second")),
        result("a", "read", error("first")),
        result("b", "no_such_tool", error("third")),
    ]);

    assert_eq!(session.turns[0].calls[0].result, None);
    assert_eq!(failures(&session.turns[1]), [Some("first"), Some("second"), Some("third")]);
    assert_eq!(session.turns[1].calls[2].tool, "no_such_tool");
}

#[test]
fn damage_is_counted_and_costs_no_other_line() {
    let log = sample();
    let whole = read(log.as_bytes()).unwrap();
    let overlong = user(&"x".repeat(MAX_LINE_BYTES));

    for damaged in [
        log[5..].to_owned(),
        format!("{log}{}", &user("torn")[..30]),
        log.replacen('\n', &"\0".repeat(9000), 2),
        format!("{overlong}{log}"),
        format!("{}\n{log}", "{\"a\":".repeat(100_000)),
    ] {
        assert_eq!(
            read(damaged.as_bytes()).unwrap(),
            Session { damaged_lines: 1, ..whole.clone() }
        );
    }
}

#[test]
fn odd_text_keeps_its_line() {
    let log = b"{\"type\":\"message\",\"message\":{\"role\":\"user\",\
        \"content\":\"a\xff b\\ud83d c\\u0000d \\\\u0000\"}}";
    let session = read(&log[..]).unwrap();

    assert_eq!(session.turns[0].prompt, "a\u{fffd} b\u{fffd} c d \\u0000");
    assert_eq!(session.damaged_lines, 1);
}

#[test]
fn a_log_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}\r\n", sample().replace('\n', "\r\n"));
    assert_eq!(read(saved.as_bytes()).unwrap(), read(sample().as_bytes()).unwrap());
}

#[test]
fn other_files_are_not_taken_for_a_session() {
    for text in ["", "hello\n", r#"{"type":"user","message":{"role":"user","content":"hi"}}"#] {
        assert!(matches!(read(text.as_bytes()), Err(ReadError::UnknownFormat)), "{text}");
    }
}

#[test]
fn an_endless_log_is_refused_at_a_limit() {
    assert!(matches!(read(io::repeat(b'x')), Err(ReadError::TooLarge)));

    let prompts = line(json!({"role": "user"})).repeat(Session::MAX_ITEMS + 1);
    assert!(matches!(read(prompts.as_bytes()), Err(ReadError::TooManyItems)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_follows_any_damage_is_still_read(
        edits in prop::collection::vec(any::<(Index, u8)>(), 1..20),
    ) {
        let mut log = sample().into_bytes();
        for (at, byte) in edits {
            *at.get_mut(&mut log) = byte;
        }
        log.extend(format!("\n{}", sample()).bytes());

        let turns = read(&log[..]).unwrap().turns;
        prop_assert_eq!(turns.last().cloned(), read(sample().as_bytes()).unwrap().turns.pop());
    }
}
