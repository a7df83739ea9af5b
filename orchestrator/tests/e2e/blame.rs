//! Whose fault a turn's end was, by what its log shows.

use serde_json::{Value, json};

use crate::harness::*;

/// What the first release made of a turn that wrote no `note.txt`, whatever the cause.
const RELEASED_SIGNATURE: &str = "7e518a9b0b42";

const OVERFLOW: &str = "400 the request exceeds the available context size";

fn pi(last: &[Value]) -> Vec<Value> {
    let prompt = json!({"role": "user", "content": "Write a note."});
    let messages = [prompt].into_iter().chain(last.iter().cloned());
    messages.map(|message| json!({"type": "message", "message": message})).collect()
}

fn pi_error(words: &str) -> Vec<Value> {
    pi(&[json!({"role": "assistant", "content": [], "stopReason": "error", "errorMessage": words})])
}

fn answer() -> Value {
    json!({"role": "assistant", "content": "Done.", "stopReason": "stop", "model": "large"})
}

fn codex_error(words: &str) -> Vec<Value> {
    let events = [
        json!({"type": "user_message", "message": "Write a note."}),
        json!({"type": "task_complete", "error": {"message": words}}),
    ];
    events.map(|payload| json!({"type": "event_msg", "payload": payload})).into()
}

fn claude_error(words: &str) -> Vec<Value> {
    let said = |role: &str, text: &str| {
        let message = json!({"role": role, "content": text});
        json!({"type": role, "message": message, "isApiErrorMessage": role == "assistant"})
    };
    vec![said("user", "Write a note."), said("assistant", words)]
}

/// Each scenario's agent leaves this log, and no note.
fn replaying(more: &str, logs: &[(&str, Vec<Value>)]) -> Project {
    let scenario = |(name, _): &(&str, _)| {
        format!(
            "{{ name = '{name}', agent = 'a', prompt = 'Write a note.', checks = [{{ kind = 'file', path = 'note.txt' }}] }},"
        )
    };
    let project = project(&format!(
        "{more}
        hosts.here.local = true
        verdict.max_reruns = 0
        agents.a = {{ kind = 'command', command = ['cp', '{{{{ tree }}}}/{{{{ scenario }}}}', 'log.jsonl'], logs = 'log.jsonl' }}
        scenarios = [{}]",
        String::from_iter(logs.iter().map(scenario)),
    ));
    for (name, log) in logs {
        let lines = String::from_iter(log.iter().map(|entry| format!("{entry}\n")));
        project.write(&format!("repo/{name}"), &lines);
    }
    project.commit(&[]);
    project
}

#[test]
fn a_server_that_is_down_busy_or_limited_is_an_error_whichever_agent_logs_it() {
    let logs = [
        ("codex_429", codex_error("exceeded retry limit, last status: 429 Too Many Requests")),
        ("codex_500", codex_error("We're currently experiencing high demand")),
        ("pi_down", pi_error("Connection error.")),
        ("pi_shared_cache", pi_error("500 Context size has been exceeded.")),
        ("claude_529", claude_error("API Error: 529 Overloaded")),
    ];
    let round = replaying("", &logs).round(&[]);

    round.assert(INCONCLUSIVE, &logs.map(|(name, _)| format!("{name}@here error")).join(","));
    round.assert_reason("codex_429@here", "the model server failed (exceeded retry limit");
}

#[test]
fn the_reason_and_the_signature_name_the_cause_before_the_symptom() {
    let call = json!({"role": "assistant", "content": [{"type": "toolCall", "id": "1", "name": "save", "arguments": {}}]});
    let missing = json!({"role": "toolResult", "toolCallId": "1", "isError": true, "content": "Tool save not found"});
    let mut other_model = answer();
    other_model["responseModel"] = "small".into();
    let logs = [
        ("overflow", pi_error(OVERFLOW)),
        (
            "limit",
            claude_error("API Error: Claude's response exceeded the 32000 output token maximum."),
        ),
        ("garbled", pi_error("500 error parsing tool call: raw='{]'")),
        ("toolless", pi(&[call, missing, answer()])),
        ("idle", pi(&[other_model])),
    ];
    let project = replaying("", &logs);

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, &logs.map(|(name, _)| format!("{name}@here failed")).join(","));
    for (scenario, opening, code) in [
        ("overflow", "the conversation overflowed the model's context", "context_overflow"),
        ("limit", "the model's response passed the agent's limit", "output_limit"),
        (
            "garbled",
            "the model wrote a tool call that its server could not parse",
            "unparsable_call",
        ),
        ("toolless", "the agent has no tool save", "missing_tool"),
    ] {
        let attempt = round.attempt(&format!("{scenario}@here"));
        assert!(word(&attempt["reason"]).starts_with(opening), "{attempt:#}");
        assert_says(word(&attempt["reason"]), &["note.txt"]);
        assert_eq!(attempt["signature"]["code"], code);
        assert_ne!(attempt["signature"]["id"], RELEASED_SIGNATURE);
    }
    assert_eq!(round.attempt("idle@here")["signature"]["id"], RELEASED_SIGNATURE);
    assert_says(&project.print(&["report"]), &["small answered, though the agent asked for large"]);
}

#[test]
fn a_signature_that_was_listed_before_it_named_its_cause_is_still_known() {
    let known = format!(
        "known = [{{ scenario = 'overflow', signature = '{RELEASED_SIGNATURE}', reason = 'A small context' }}]"
    );
    let round = replaying(&known, &[("overflow", pi_error(OVERFLOW))]).round(&[]);

    assert_eq!(
        (round.exit, round.findings()),
        (QUALIFIED, vec!["known of overflow on here".into()])
    );
}
