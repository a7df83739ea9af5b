//! Writes a conversation as a session log in OpenClaw's format, which the rest of Muster reads.

use std::time::SystemTime;

use muster_transcript::UNTOLD_STATUS;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Finish, Reply, ToolCall};

const FORMAT_VERSION: u32 = 3;

/// Its texts are as they were given: whoever keeps it redacts it.
#[derive(Clone, Debug)]
pub struct Log {
    bytes: Vec<u8>,
    /// An entry's id is its line's number.
    lines: usize,
    model: String,
}

impl Log {
    pub fn new(session: Uuid, folder: &str, model: &str) -> Self {
        let mut log = Self { bytes: Vec::new(), lines: 0, model: model.to_owned() };
        log.line(&json!({
            "type": "session",
            "version": FORMAT_VERSION,
            "id": session,
            "timestamp": now(),
            "cwd": folder,
        }));
        log
    }

    /// Names the model that gives the replies from here on.
    pub fn change_model(&mut self, model: &str) {
        model.clone_into(&mut self.model);
    }

    /// Begins a turn.
    pub fn prompt(&mut self, text: &str) {
        self.message(json!({"role": "user", "content": [text_block(text)]}));
    }

    pub fn reply(&mut self, reply: &Reply) {
        let text = (!reply.text.is_empty()).then(|| text_block(&reply.text));
        let content = text.into_iter().chain(reply.calls.iter().map(call_block));
        let mut message = self.response(match reply.finish {
            Finish::Stop => "stop",
            Finish::ToolCalls => "toolUse",
            Finish::Length => "length",
        });
        let tokens = reply.tokens;
        message["content"] = content.collect();
        if let Some(answered) = reply.model.as_ref().filter(|name| **name != self.model) {
            message["responseModel"] = answered.as_str().into();
        }
        message["usage"] = json!({
            "input": tokens.input.saturating_sub(tokens.cached),
            "cacheRead": tokens.cached,
            "output": tokens.output,
        });
        self.message(message);
    }

    /// The model server gave no reply.
    pub fn failure(&mut self, error: &str) {
        let mut message = self.response("error");
        message["errorMessage"] = error.into();
        self.message(message);
    }

    /// The turn was cancelled, or ran out of time.
    pub fn aborted(&mut self) {
        self.message(self.response("aborted"));
    }

    /// A `status` of `blocked` in `details` marks a call that was refused and never ran.
    pub fn result(&mut self, call: &ToolCall, text: &str, is_error: bool, details: &Value) {
        self.message(json!({
            "role": "toolResult",
            "toolCallId": call.id,
            "toolName": call.name,
            "content": [text_block(text)],
            "details": details,
            "isError": is_error,
        }));
    }

    /// A result of which nobody said whether it is a failure.
    pub fn untold_result(&mut self, call: &ToolCall, text: &str) {
        self.result(call, text, false, &json!({"status": UNTOLD_STATUS}));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn response(&self, stop_reason: &str) -> Value {
        json!({
            "role": "assistant",
            "content": [],
            "api": "openai-completions",
            "provider": "muster",
            "model": self.model,
            "stopReason": stop_reason,
        })
    }

    fn message(&mut self, message: Value) {
        let id = |line: usize| format!("{line:08x}");
        self.line(&json!({
            "type": "message",
            "id": id(self.lines + 1),
            "parentId": (self.lines > 1).then(|| id(self.lines)),
            "timestamp": now(),
            "message": message,
        }));
    }

    fn line(&mut self, entry: &Value) {
        self.bytes.extend(entry.to_string().bytes().chain([b'\n']));
        self.lines += 1;
    }
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Arguments that are no JSON object stand as the text that the model wrote.
fn call_block(call: &ToolCall) -> Value {
    let arguments = call.object().map_or_else(|_| call.arguments.as_str().into(), Value::Object);
    json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": arguments})
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
