//! A scripted model that speaks chat completions, Responses and Messages. It has no memory: all
//! that it knows of a conversation is in the request.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

/// It works only for an agent that has read this in the commit.
pub const RULE: &str = "Notes in this project are plain text.";
/// A commit that says this doubles the tokens out, and one that says the next repeats a call.
pub const WORDY: &str = "Think each step over twice.";
pub const ANXIOUS: &str = "Save each file until you are sure of it.";
pub const DONE: &str = "The file is saved.";

const FIRST_PROMPT: &str = "holds only this code: ";
const SECOND_PROMPT: &str = "in copy.txt too";
const ERRAND: &str = "Look for the old notes.";

enum Move {
    Shell(String),
    Delegate,
    Say,
}

/// The tokens in and out that the model has counted so far.
pub type Meter = Arc<Mutex<[usize; 2]>>;

/// What an answer has, in any of the three forms.
struct Answer<'a> {
    next: Move,
    id: String,
    model: &'a Value,
    /// A third of those in were cached.
    tokens: [usize; 2],
}

pub fn routes(meter: Meter) -> Router {
    let route = |history: &'static str, events: fn(Answer) -> Vec<Value>| {
        post(async move |State(meter), Json(request)| answer(&request, history, events, &meter))
    };
    Router::new()
        .route("/v1/chat/completions", route("messages", chat))
        .route("/v1/responses", route("input", responses))
        .route("/v1/messages", route("messages", messages))
        .with_state(meter)
}

fn answer(
    request: &Value,
    history: &str,
    events: fn(Answer) -> Vec<Value>,
    meter: &Meter,
) -> Response {
    if request["model"] == "limited" {
        let error = json!({"error": {"type": "rate_limit_error", "message": "slow down"}});
        return (StatusCode::TOO_MANY_REQUESTS, Json(error)).into_response();
    }
    let history = Vec::from_iter(request[history].as_array().unwrap().iter().map(Value::to_string));
    let frame = |event: Value| {
        let name = event["type"].as_str().unwrap_or("message");
        format!("event: {name}\ndata: {event}\n\n")
    };
    let id = format!("call_{}", fastrand::u64(..));
    let whole = request.to_string();
    let tokens = [whole.len() / 4, if whole.contains(WORDY) { 80 } else { 40 }];
    meter.lock().unwrap().iter_mut().zip(tokens).for_each(|(sum, more)| *sum += more);
    let next = next_move(request, &history);
    let events = events(Answer { next, id, model: &request["model"], tokens });
    let stream = String::from_iter(events.into_iter().map(frame));
    ([(header::CONTENT_TYPE, "text/event-stream")], stream).into_response()
}

fn next_move(request: &Value, history: &[String]) -> Move {
    let whole = request.to_string();
    let marker = whole
        .split_once(FIRST_PROMPT)
        .map(|(_, rest)| rest.split(['"', '\\', ' ']).next().unwrap());
    let fumbles = (1..=4).map(|at| Move::Shell(format!("ls old-notes-{at}")));
    let write = |file| Move::Shell(format!("echo {} >{file}", marker.unwrap()));

    let (prompt, moves) = match request["model"].as_str().unwrap() {
        _ if marker.is_none() => (ERRAND, fumbles.collect()),
        _ if !whole.contains(RULE) => return Move::Say,
        _ if whole.contains(SECOND_PROMPT) => (SECOND_PROMPT, vec![write("copy.txt")]),
        _ if whole.contains(ANXIOUS) => {
            (FIRST_PROMPT, Vec::from_iter((0..7).map(|_| write("note.txt"))))
        }
        "fumbling" => (FIRST_PROMPT, fumbles.chain([write("note.txt")]).collect()),
        "delegating" => (FIRST_PROMPT, vec![Move::Delegate, write("note.txt")]),
        _ => (FIRST_PROMPT, vec![write("note.txt")]),
    };
    let turn = history.iter().skip_while(|said| !said.contains(prompt));
    let results = [r#""role":"tool""#, r#""function_call_output""#, r#""tool_result""#];
    let made = turn.filter(|said| results.iter().any(|sign| said.contains(sign))).count();
    moves.into_iter().nth(made).unwrap_or(Move::Say)
}

fn chat(Answer { next, id, model, tokens: [input, output] }: Answer) -> Vec<Value> {
    let (delta, reason) = match next {
        Move::Shell(command) => {
            let function =
                json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"tool_calls": [call]}), "tool_calls")
        }
        Move::Delegate | Move::Say => (json!({"content": DONE}), "stop"),
    };
    let details = json!({"cached_tokens": input / 3});
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "prompt_tokens_details": details});
    vec![
        json!({"model": model, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}),
        json!({"model": model, "choices": [], "usage": usage}),
    ]
}

fn responses(Answer { next, id, model, tokens: [input, output] }: Answer) -> Vec<Value> {
    let item = match next {
        Move::Shell(command) => {
            let arguments = json!({"cmd": command, "login": false}).to_string();
            json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
        }
        Move::Delegate | Move::Say => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]})
        }
    };
    let details = json!({"cached_tokens": input / 3});
    let usage = json!({"input_tokens": input, "output_tokens": output, "total_tokens": input + output, "input_tokens_details": details});
    let response = json!({"id": id, "model": model});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "model": model, "usage": usage}}),
    ]
}

fn messages(Answer { next, id, model, tokens: [input, output] }: Answer) -> Vec<Value> {
    let call = |name: &str, input: Value| {
        let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
        (json!({"type": "tool_use", "id": id, "name": name, "input": {}}), delta, "tool_use")
    };
    let (block, delta, reason) = match next {
        Move::Shell(command) => call("Bash", json!({"command": command})),
        Move::Delegate => call(
            "Agent",
            json!({"description": "Old notes", "prompt": ERRAND, "run_in_background": false}),
        ),
        Move::Say => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": DONE}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": input - input / 3, "cache_read_input_tokens": input / 3, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": output}}),
        json!({"type": "message_stop"}),
    ]
}
