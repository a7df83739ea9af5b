//! An OpenAI-compatible model server that streams a script's moves.

use std::{
    net::Ipv4Addr,
    sync::atomic::{AtomicUsize, Ordering},
};

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response, Sse, sse::Event},
    routing::post,
};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime, sync::watch};

use crate::script::{Habit, Move};

/// What the server says with its status 500.
pub const BREAKDOWN: &str = "the scripted model has lost its weights";

pub struct ScriptedModel {
    pub url: String,
    /// With none, the server is broken down.
    habit: watch::Sender<Option<Habit>>,
}

impl ScriptedModel {
    /// It serves for as long as `runtime` lives.
    pub fn start(runtime: &Runtime) -> Self {
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.expect("a free port");
        let url = format!("http://{}/v1", listener.local_addr().expect("an address"));
        let (habit, watched) = watch::channel(None);
        let routes = Router::new().route("/v1/chat/completions", post(complete));
        runtime.spawn(axum::serve(listener, routes.with_state(watched)).into_future());
        Self { url, habit }
    }

    pub fn play(&self, habit: Habit) {
        self.habit.send_replace(Some(habit));
    }

    pub fn break_down(&self) {
        self.habit.send_replace(None);
    }
}

async fn complete(
    State(habit): State<watch::Receiver<Option<Habit>>>,
    Json(request): Json<Value>,
) -> Response {
    let Some(habit) = *habit.borrow() else {
        let error = json!({"error": {"type": "server_error", "message": BREAKDOWN}});
        return (StatusCode::INTERNAL_SERVER_ERROR, Json(error)).into_response();
    };
    let messages = request["messages"].as_array().expect("a list of messages");
    let (deltas, finish_reason) = match habit.next_move(messages) {
        Move::Say(text) => {
            (text.split_inclusive(' ').map(|word| json!({"content": word})).collect(), "stop")
        }
        Move::Call(tool, arguments) => (vec![call(tool, &arguments)], "tool_calls"),
    };

    let choices = (deltas.into_iter().map(|delta| json!({"index": 0, "delta": delta})))
        .chain([json!({"index": 0, "delta": {}, "finish_reason": finish_reason})]);
    let events = choices
        .map(|choice| json!({"object": "chat.completion.chunk", "choices": [choice]}))
        .map(|chunk| Event::default().json_data(chunk))
        .chain([Ok(Event::default().data("[DONE]"))]);
    Sse::new(stream::iter(events)).into_response()
}

fn call(tool: &str, arguments: &Value) -> Value {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    json!({"tool_calls": [{
        "index": 0,
        "id": format!("call{}", CALLS.fetch_add(1, Ordering::Relaxed)),
        "type": "function",
        "function": {"name": tool, "arguments": arguments.to_string()},
    }]})
}
