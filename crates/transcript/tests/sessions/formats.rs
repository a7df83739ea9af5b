//! What each format's reader makes of a sound log.

use muster_transcript::{CallResult, Format, ReadError, Stop, Tokens};
use serde_json::{Value, json};

use crate::*;

fn lines(entries: impl IntoIterator<Item = Value>) -> String {
    entries.into_iter().map(|entry| format!("{entry}\n")).collect()
}

fn results(session: &Session) -> Vec<Option<&str>> {
    let calls = session.turns.iter().flat_map(|turn| &turn.calls);
    calls.map(|call| call.result.as_ref().map(CallResult::as_str)).collect()
}

#[test]
fn every_format_tells_the_same_story() {
    use Format::*;
    let formats = [OpenClaw, OpenClaw, OpenClaw, ClaudeCode, Codex, Codex, QwenCode, Atif];
    for (log, format) in ALL.into_iter().zip(formats) {
        let session = session(log);
        assert_eq!((session.format, session.damaged_lines), (format, 0), "{log}");
        assert_eq!(prompts(&session), ["Build a café page", "Now add the menu"], "{log}");

        let turns: Vec<_> = session.turns.iter().map(|t| (&*t.answer, t.model_rounds)).collect();
        assert_eq!(turns, [("The page is ready.", 2), ("I was stopped.", 2)], "{log}");
        let calls: Vec<_> = session.turns.iter().flat_map(|turn| &turn.calls).collect();
        let tools: Vec<_> = calls.iter().map(|call| (&*call.tool, call.model_round)).collect();
        assert_eq!(tools, [("read", 1), ("write", 1), ("edit", 1)], "{log}");
        assert!(calls[0].arguments.contains(r#""menu.txt""#), "{log}");
        assert!(calls[0].failure().unwrap().ends_with("no such file"), "{log}");

        if log == ATIF {
            assert_eq!(results(&session), [Some("failed"), Some("unknown"), None]);
        } else {
            assert_eq!(results(&session), ["failed", "succeeded", "refused"].map(Some), "{log}");
            assert_eq!(session.turns[1].stop, Some(Stop::Answered), "{log}");
        }
        let tokens = Tokens { input: 400, cached: 160, output: 40 };
        assert_eq!(session.tokens(), if log == CODEX_BARE { Tokens::default() } else { tokens });
    }
}

#[test]
fn a_session_keeps_its_public_json() {
    let mut session = session(CLAUDE_CODE);
    session.turns.remove(0);
    let call = json!({
        "tool": "edit", "wrapped": false, "arguments": "{}", "model_round": 1,
        "result": {"kind": "refused", "reason": "The user doesn't want to proceed."},
    });
    let turn = json!({
        "prompt": "Now add the menu", "answer": "I was stopped.", "model_rounds": 2,
        "calls": [call], "tokens": {"input": 200, "cached": 80, "output": 20},
        "stop": {"kind": "answered"},
    });
    assert_eq!(
        json!(session),
        json!({"format": "claude-code", "turns": [turn], "damaged_lines": 0})
    );
}

fn claude(role: &str, content: impl Into<Value>) -> Value {
    json!({"type": role, "message": {"role": role, "content": content.into()}})
}

#[test]
fn a_slash_command_is_a_turn_when_the_model_answers_it() {
    let session = session(lines([
        claude("user", "<command-name>/clear</command-name>"),
        claude("user", "<command-name>/review</command-name><command-args>12</command-args>"),
        claude("assistant", "Looking."),
        claude("user", "[Request interrupted by user]"),
    ]));
    assert_eq!(prompts(&session), ["/review 12"]);
    assert_eq!(session.turns[0].stop, Some(Stop::Aborted));
}

#[test]
fn claude_codes_cancelled_siblings_are_not_failures() {
    let content = "<tool_use_error>Sibling tool call errored</tool_use_error>";
    let block = json!({"type": "tool_result", "is_error": true, "content": content});
    assert_eq!(results(&session(lines([claude("user", [block])]))), [Some("cancelled")]);
}

#[test]
fn claude_codes_api_error_is_how_the_turn_stopped() {
    let mut error = claude("assistant", "API Error: 529");
    error["isApiErrorMessage"] = true.into();
    error["message"]["model"] = "<synthetic>".into();
    let session = session(lines([claude("user", "go"), error]));
    assert_eq!(session.turns[0].stop, Some(Stop::Error { message: "API Error: 529".into() }));
}

#[test]
fn a_subagents_own_file_is_a_session() {
    let log = CLAUDE_CODE.replace(r#""isSidechain":false"#, r#""isSidechain":true"#);
    assert_eq!(session(log).turns.len(), 3);
}

fn codex_turn(id: &str, prompt: &str) -> String {
    let event = |payload| json!({"type": "event_msg", "payload": payload});
    lines([
        event(json!({"type": "task_started", "turn_id": id})),
        event(json!({"type": "user_message", "message": prompt})),
        event(json!({"type": "task_complete"})),
    ])
}

#[test]
fn the_turns_that_a_codex_rewind_copies_count_once() {
    let first = codex_turn("00000000-0000-7000-8000-000000000001", "one");
    let second = codex_turn("00000000-0000-7000-8000-000000000002", "one");
    assert_eq!(prompts(&session(format!("{first}{first}{second}"))), ["one", "one"]);
    assert_eq!(prompts(&session(codex_turn("1", "resumed").repeat(2))), ["resumed", "resumed"]);
}

#[test]
fn only_codexs_own_words_decide_a_result() {
    for (output, kind) in [
        ("Exit code: 2\nOutput:\n", "failed"),
        ("exec_command failed for `ls`: no such folder", "failed"),
        ("Process exited with code 0\nOutput:\nProcess exited with code 1", "succeeded"),
        ("Process running with session ID 7\nOutput:\nExit code: 1", "unknown"),
        ("Script failed\nOutput:\nScript error:\nx is not defined", "failed"),
        ("Script failed\nOutput:\nScript error:\napproval policy is Never; no", "refused"),
        ("Script completed\nOutput:\n", "succeeded"),
        ("aborted by user after 2.0s", "cancelled"),
        ("Plan updated", "unknown"),
    ] {
        let log =
            lines([json!({"type": "function_call_output", "call_id": "a", "output": output})]);
        assert_eq!(results(&session(log)), [Some(kind)], "{output}");
    }
}

#[test]
fn what_codex_says_under_the_users_role_is_no_prompt() {
    let said = |text: &str| {
        let message = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
        json!({"type": "response_item", "payload": message})
    };
    let log = lines([said("<recommended_plugins>Figma</recommended_plugins>"), said("<b>Go</b>")]);
    assert_eq!(prompts(&session(log)), ["<b>Go</b>"]);
}

#[test]
fn entries_that_are_written_again_count_once() {
    let with_id = |(id, line): (usize, &str)| format!("{{\"uuid\":\"{id}\",{}\n", &line[1..]);
    let claude_code = String::from_iter(CLAUDE_CODE.lines().enumerate().map(with_id));
    for log in [&claude_code, QWEN_CODE, OPENCLAW] {
        assert_eq!(session(log.repeat(2)), session(log));
    }
}

#[test]
fn qwen_codes_failed_commands_and_requests_are_seen() {
    let printed = r#""Command: ls\nOutput: no menu\nError: (none)\nExit Code: 2\nSignal: 0""#;
    let event = json!({"event.name": "qwen-code.api_error", "error_message": "429 slow down"});
    let error = lines([json!({"type": "system", "systemPayload": {"uiEvent": event}})]);
    let session = session(QWEN_CODE.replace(r#""written""#, printed) + &error);

    assert_eq!(session.turns[0].calls[1].failure(), Some("exit code 2: no menu"));
    assert_eq!(session.turns[1].stop, Some(Stop::Error { message: "429 slow down".into() }));
}

#[test]
fn a_log_that_only_shares_an_envelope_is_refused() {
    let entry = |role: &str| json!({"uuid": role, "parentUuid": null, "sessionId": "s", "type": role, "message": {"role": role, "body": "Hi"}});
    let header = json!({"type": "session", "version": 3, "cwd": "/shop"});
    let turn = json!({"type": "utterance", "role": "assistant", "text": "Hi"});
    let call = json!({"role": "assistant", "content": [{"type": "tool_use", "name": "Execute"}]});
    for log in [
        lines(["user", "assistant"].map(entry)),
        lines([header, turn]),
        prompt("Go") + &lines([json!({"type": "message", "message": call})]),
        lines([claude("user", "Go"), json!({"type": "tool_call"}), claude("assistant", "Done")]),
    ] {
        assert!(matches!(read(log.as_bytes()), Err(ReadError::UnknownFormat)), "{log}");
    }
}
