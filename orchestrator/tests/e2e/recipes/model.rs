//! A scripted model that speaks chat completions, Responses and Messages. It has no memory: all
//! that it knows of a conversation is in the request.

use axum::{
    Json, Router,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

/// It works only for an agent that has read this in the commit.
pub const RULE: &str = "Notes in this project are plain text.";
pub const DONE: &str = "The file is saved.";

const FIRST_PROMPT: &str = "holds only this code: ";
const SECOND_PROMPT: &str = "in copy.txt too";
const ERRAND: &str = "Look for the old notes.";

enum Move {
    Shell(String),
    Delegate,
    Say,
}

pub fn routes() -> Router {
    Router::new()
        .route("/v1/chat/completions", post(async |Json(it)| answer(&it, "messages", chat)))
        .route("/v1/responses", post(async |Json(it)| answer(&it, "input", responses)))
        .route("/v1/messages", post(async |Json(it)| answer(&it, "messages", messages)))
}

fn answer(
    request: &Value,
    history: &str,
    events: fn(Move, &str, &Value) -> Vec<Value>,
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
    let events = events(next_move(request, &history), &id, &request["model"]);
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
        "fumbling" => (FIRST_PROMPT, fumbles.chain([write("note.txt")]).collect()),
        "delegating" => (FIRST_PROMPT, vec![Move::Delegate, write("note.txt")]),
        _ => (FIRST_PROMPT, vec![write("note.txt")]),
    };
    let turn = history.iter().skip_while(|said| !said.contains(prompt));
    let results = [r#""role":"tool""#, r#""function_call_output""#, r#""tool_result""#];
    let made = turn.filter(|said| results.iter().any(|sign| said.contains(sign))).count();
    moves.into_iter().nth(made).unwrap_or(Move::Say)
}

fn chat(next: Move, id: &str, model: &Value) -> Vec<Value> {
    let (delta, reason) = match next {
        Move::Shell(command) => {
            let function =
                json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"tool_calls": [call]}), "tool_calls")
        }
        Move::Delegate | Move::Say => (json!({"content": DONE}), "stop"),
    };
    vec![
        json!({"model": model, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}),
    ]
}

fn responses(next: Move, id: &str, model: &Value) -> Vec<Value> {
    let item = match next {
        Move::Shell(command) => {
            let arguments = json!({"cmd": command, "login": false}).to_string();
            json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
        }
        Move::Delegate | Move::Say => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]})
        }
    };
    let response = json!({"id": id, "model": model});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn messages(next: Move, id: &str, model: &Value) -> Vec<Value> {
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
    let usage = json!({"input_tokens": 10, "output_tokens": 5});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}
