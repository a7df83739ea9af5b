//! What an agent asked, in any dialect.

use std::io::Read;

use muster_protocol::Digest;
use serde_json::Value;

use crate::{
    Prompt,
    dialect::{Dialect, items, text},
};

/// A larger one passes unread.
pub(crate) const MAX_REQUEST_BYTES: usize = 16 << 20;

pub(crate) struct Request {
    pub model: String,
    pub prompt: Prompt,
    /// Whether the server keeps the start of the conversation, so that the prompt is only its end.
    pub is_partial: bool,
    /// All that it holds, the oldest first.
    pub results: Vec<ToolResult>,
}

pub(crate) struct ToolResult {
    pub call_id: String,
    pub text: String,
    /// Only Messages says.
    pub is_error: Option<bool>,
}

impl Request {
    pub fn read(dialect: Dialect, body: Vec<u8>) -> Option<Self> {
        let body: Value = serde_json::from_slice(&decoded(body)?).ok()?;
        body.is_object().then(|| dialect.read_request(&body))
    }

    /// With what all dialects have in common.
    pub fn new(body: &Value) -> Self {
        let tools = Vec::from_iter(items(&body["tools"]).map(without_cache_mark));
        let (model, prompt) = (text(&body["model"]).to_owned(), Prompt::new(tools.join("\n")));
        Self { model, prompt, is_partial: false, results: Vec::new() }
    }

    pub fn add_result(&mut self, call_id: &Value, result: String, is_error: Option<bool>) {
        self.results.push(ToolResult { call_id: text(call_id).to_owned(), text: result, is_error });
    }
}

/// A body with its gzip or zstd undone, unless it is then too large.
pub(crate) fn decoded(body: Vec<u8>) -> Option<Vec<u8>> {
    let plain = muster_transcript::decompress(&body[..]).ok()?;
    if !plain.is_compressed() {
        drop(plain);
        return Some(body);
    }
    let mut bytes = Vec::new();
    plain.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= MAX_REQUEST_BYTES).then_some(bytes)
}

/// For a string, a part or a list of parts. A part that is no text, such as an image, stands as a
/// short digest.
pub(crate) fn content_text(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(said) => said.clone(),
        Value::Array(parts) => Vec::from_iter(parts.iter().map(content_text)).join("\n"),
        part if part["text"].is_string() => content_text(&part["text"]),
        part => format!("[{} {:.12}]", text(&part["type"]), Digest::of(without_cache_mark(part))),
    }
}

/// A call's id is left out, as most templates leave it out.
pub(crate) fn call_text(name: &Value, arguments: &Value) -> String {
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    format!("\n{}({arguments})", text(name))
}

/// Agents move that mark from one request to the next, and it is never in the prompt.
fn without_cache_mark(item: &Value) -> String {
    let mut item = item.clone();
    item.as_object_mut().map(|fields| fields.remove("cache_control"));
    item.to_string()
}
