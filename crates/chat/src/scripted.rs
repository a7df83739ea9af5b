//! A model server on loopback whose replies come from a script. All else about it is real.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot};

use crate::{Finish, Message, Reply, ToolCall};

const FRAGMENT_CHARS: usize = 48;
const BYTES_PER_TOKEN: usize = 4;

/// What a script is shown.
#[derive(Clone, Debug)]
pub struct Request {
    pub model: String,
    pub messages: Vec<Message>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub token: Option<String>,
}

impl Request {
    /// The text of the newest message.
    pub fn last(&self) -> &str {
        self.messages.last().map_or("", Message::text)
    }
}

/// What a script does.
#[derive(Clone, Debug)]
pub enum Move {
    /// Streamed in fragments.
    Reply(Reply),
    /// The same, once so long has passed.
    Late(Duration, Reply),
    /// An HTTP error.
    Refuse { status: u16, message: String },
    /// The whole body of the event stream.
    Raw(String),
    /// No answer, ever.
    Hang,
}

impl Move {
    pub fn say(text: impl Into<String>) -> Self {
        Self::Reply(Reply { text: text.into(), ..Reply::default() })
    }

    /// The `arguments` are JSON, or any text.
    pub fn call(tool: &str, arguments: impl ToString) -> Self {
        Self::calls([(tool, arguments)])
    }

    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, impl ToString)>) -> Self {
        let calls = calls.into_iter().enumerate().map(|(index, (tool, arguments))| ToolCall {
            id: format!("call_{index}"),
            name: tool.to_owned(),
            arguments: arguments.to_string(),
        });
        Self::Reply(Reply { calls: calls.collect(), finish: Finish::ToolCalls, ..Reply::default() })
    }

    pub fn refuse(status: u16, message: impl Into<String>) -> Self {
        Self::Refuse { status, message: message.into() }
    }
}

type Script = Arc<Mutex<dyn FnMut(&Request) -> Move + Send>>;

/// It serves until it is dropped.
#[derive(Debug)]
pub struct ScriptedModel {
    url: String,
    _serving: oneshot::Sender<()>,
}

impl ScriptedModel {
    pub async fn start(script: impl FnMut(&Request) -> Move + Send + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let script: Script = Arc::new(Mutex::new(script));
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .layer(DefaultBodyLimit::max(64 << 20))
            .with_state(script);

        let (serving, dropped) = oneshot::channel();
        let server = axum::serve(listener, routes);
        tokio::spawn(server.with_graceful_shutdown(async { _ = dropped.await }).into_future());
        Ok(Self { url, _serving: serving })
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

async fn complete(
    State(script): State<Script>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let request = request(&headers, &body);
    let made = match unsound(&request.messages) {
        Some(fault) => Move::refuse(400, fault),
        None => script.lock()(&request),
    };
    let events = match made {
        Move::Reply(reply) => events(&reply, body.to_string().len()),
        Move::Late(pause, reply) => {
            tokio::time::sleep(pause).await;
            events(&reply, body.to_string().len())
        }
        Move::Raw(events) => events,
        Move::Refuse { status, message } => {
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            return (status, Json(json!({"error": {"message": message}}))).into_response();
        }
        Move::Hang => std::future::pending().await,
    };
    ([(header::CONTENT_TYPE, "text/event-stream")], events).into_response()
}

fn request(headers: &HeaderMap, body: &Value) -> Request {
    let call = |call: &Value| ToolCall {
        id: text(&call["id"]),
        name: text(&call["function"]["name"]),
        arguments: text(&call["function"]["arguments"]),
    };
    let message = |message: &Value| {
        let content = text(&message["content"]);
        match message["role"].as_str() {
            Some("system") => Message::System(content),
            Some("assistant") => {
                let calls = items(&message["tool_calls"]).map(call).collect();
                Message::Assistant { text: content, calls }
            }
            Some("tool") => {
                Message::Result { call_id: text(&message["tool_call_id"]), text: content }
            }
            _ => Message::User(content),
        }
    };
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    Request {
        model: text(&body["model"]),
        messages: items(&body["messages"]).map(message).collect(),
        tools: items(&body["tools"]).map(|tool| text(&tool["function"]["name"])).collect(),
        token: authorization.and_then(|value| value.strip_prefix("Bearer ")).map(Into::into),
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// What a strict server would hold against a conversation.
fn unsound(messages: &[Message]) -> Option<&'static str> {
    let mut unanswered: Vec<&ToolCall> = Vec::new();
    for message in messages {
        if let Message::Result { call_id, .. } = message {
            match unanswered.iter().position(|call| call.id == *call_id) {
                Some(at) => unanswered.remove(at),
                None => return Some("a tool result follows no call"),
            };
        } else if unanswered.is_empty() {
            unanswered.extend(message.calls());
            if unanswered.iter().any(|call| call.object().is_err()) {
                return Some("a tool call's arguments are not JSON");
            }
        } else {
            break;
        }
    }
    (!unanswered.is_empty()).then_some("a tool call has no result")
}

fn events(reply: &Reply, request_bytes: usize) -> String {
    let mut deltas: Vec<Value> =
        fragments(&reply.text).into_iter().map(|piece| json!({"content": piece})).collect();
    for (index, call) in reply.calls.iter().enumerate() {
        let head = json!({"index": index, "id": call.id, "function": {"name": call.name}});
        let pieces = (fragments(&call.arguments).into_iter())
            .map(|piece| json!({"index": index, "function": {"arguments": piece}}));
        deltas.extend([head].into_iter().chain(pieces).map(|part| json!({"tool_calls": [part]})));
    }

    let finish_reason = match reply.finish {
        Finish::Stop => "stop",
        Finish::ToolCalls => "tool_calls",
        Finish::Length => "length",
    };
    let calls = reply.calls.iter().map(|call| call.arguments.len());
    let usage = json!({
        "prompt_tokens": request_bytes / BYTES_PER_TOKEN,
        "completion_tokens": (reply.text.len() + calls.sum::<usize>()) / BYTES_PER_TOKEN,
    });
    let end = json!({"choices": [{"delta": {}, "finish_reason": finish_reason}], "usage": usage});
    (deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain([end]))
        .map(|chunk| format!("data: {chunk}\n\n"))
        .chain(["data: [DONE]\n\n".to_owned()])
        .collect()
}

fn fragments(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(FRAGMENT_CHARS).map(String::from_iter).collect()
}
