//! Logs as OpenClaw and pi write them.

use std::io::Read;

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
        model_round: 1,
        subagent: None,
        result: Some(CallResult::Succeeded),
        fingerprint: Fingerprint::of(r#"{"path":"index.html"}"#),
        facts: None,
    };
    let turns = vec![
        Turn {
            prompt: "one".into(),
            model_rounds: 1,
            calls: vec![write],
            stop: Some(Stop::ToolUse),
            ..Turn::default()
        },
        Turn { prompt: "two".into(), ..Turn::default() },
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
fn refusals_and_interruptions_are_told_from_failures() {
    let blocked = r#"Tool "openclaw:core:write" was blocked before execution: not here"#;
    for (fields, kind) in [
        (json!({"details": {"status": "blocked"}}), "refused"),
        (json!({"details": {"status": "error", "error": blocked}}), "refused"),
        (json!({"isError": true, "details": {"status": "aborted"}}), "cancelled"),
        (error("half the output\n\nCommand aborted"), "cancelled"),
        (json!({"content": "Command aborted", "details": {"exitCode": 1}}), "failed"),
        (json!({"content": "Command aborted"}), "succeeded"),
    ] {
        for fields in [fields.clone(), wrap(fields)] {
            let session = session(&[result("a", "exec", fields.clone())]);
            assert_eq!(
                session.turns[0].calls[0].result.as_ref().unwrap().as_str(),
                kind,
                "{fields}"
            );
        }
    }
}

#[test]
fn the_copy_of_a_delivered_answer_counts_only_where_it_is_the_only_record() {
    let response = |api| {
        let usage = json!({"input": 5, "cacheRead": 20, "cacheWrite": 100, "output": 7});
        line(json!({"role": "assistant", "api": api, "content": api, "usage": usage}))
    };
    let session =
        session(&[user("one"), response("chat"), response("cli"), user("two"), response("cli")]);

    let turns: Vec<_> = session.turns.iter().map(|t| (&*t.answer, t.model_rounds)).collect();
    assert_eq!(turns, [("chat", 1), ("cli", 1)]);
    assert_eq!(session.tokens(), Tokens { input: 250, cached: 40, output: 14 });
}

#[test]
fn arguments_and_facts_are_the_same_however_a_call_is_wrapped() {
    let invalid = json!({"details": {"status": "failed", "errorCode": "invalid_request"}});
    let running = json!({"details": {"status": "running", "sessionId": "calm-reef"}});
    let lines = [
        call("a", "exec", json!({"command": "ls"})),
        result("a", "exec", invalid.clone()),
        call("b", "tool_call", json!({"id": "exec", "args": {"command": "ls"}})),
        result("b", "tool_call", wrap(invalid)),
        call("c", "tool_call", json!({"id": "exec", "command": "ls"})),
        result("c", "tool_call", wrap(running)),
    ];
    let whole = read_whole(lines.concat().as_bytes()).unwrap();
    let session = read(lines.concat().as_bytes()).unwrap();

    let calls = &whole.turns[0].calls;
    for (whole, call) in calls.iter().zip(&session.turns[0].calls) {
        assert_eq!(whole.unwrapped(), r#"{"command":"ls"}"#);
        assert_eq!(call.fingerprint, Fingerprint::of(whole.unwrapped()));
    }
    let facts = calls.iter().map(|call| call.call.facts());
    let invalid = (Some("invalid_request"), false);
    let facts: Vec<_> = facts.map(|facts| (facts.code.as_deref(), facts.running)).collect();
    assert_eq!(facts, [invalid, invalid, (None, true)]);
    assert_eq!(calls[1].result.as_ref().unwrap().unwrapped(), *calls[0].result.as_ref().unwrap());
}

#[test]
fn a_whole_session_keeps_its_texts_byte_for_byte() {
    let long = "line\n".repeat(500);
    let arguments = r#"{"path": "a",  "content": "caf\u00e9"}"#;
    let log = [
        r#"{"type":"session","version":3,"id":"s1","cwd":"/work"}"#.to_owned() + "\n",
        result("early", "read", json!({})),
        user(&long),
        call("a", "write", json!("ARGUMENTS")).replace(r#""ARGUMENTS""#, arguments),
        result("a", "write", json!({"isError": true, "content": long, "details": [1]})),
    ];
    let whole = read_whole(log.concat().as_bytes()).unwrap();

    assert_eq!((whole.id.as_deref(), whole.cwd.as_deref()), (Some("s1"), Some("/work")));
    assert_eq!((&*whole.turns[0].prompt, &*whole.turns[0].calls[0].id), ("", "early"));
    assert_eq!(whole.turns[1].prompt, long);
    let write = &whole.turns[1].calls[0];
    assert_eq!((&*write.id, &*write.name, &*write.arguments), ("a", "write", arguments));
    let result = write.result.as_ref().unwrap();
    assert_eq!((result.text(), &*result.details, result.is_error), (long, "[1]", true));
}

#[test]
fn a_response_in_an_unusual_form_is_read_alike() {
    let usual = user("go") + &call("a", "write", json!({"path": "a"}));
    let whole = |log: &str| read_whole(log.as_bytes()).unwrap();
    for (old, new) in [
        (r#""role":"assistant""#, r#""role": "assistant""#),
        (r#""content":["#, r#""content":[1,"#),
    ] {
        assert!(usual.contains(old));
        assert_eq!(whole(&usual.replace(old, new)), whole(&usual), "{new}");
    }
}
