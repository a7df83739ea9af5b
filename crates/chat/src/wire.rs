//! The JSON of a chat completion, read as leniently as servers differ.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Message, Tool};

pub(crate) fn request(
    model: &str,
    max_tokens: Option<u32>,
    messages: &[Message],
    tools: &[Tool],
) -> Value {
    let mut request = json!({
        "model": model,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": messages.iter().map(message).collect::<Value>(),
    });
    // Some servers refuse an empty list.
    if !tools.is_empty() {
        request["tools"] =
            tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    }
    if let Some(max_tokens) = max_tokens {
        request["max_tokens"] = max_tokens.into();
    }
    request
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant { text, calls } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, calls } => {
            // A server parses earlier calls to fill its template, and refuses malformed ones.
            let calls = calls.iter().map(|call| {
                let function = json!({"name": call.name, "arguments": call.sound_arguments()});
                json!({"id": call.id, "type": "function", "function": function})
            });
            json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()})
        }
        Message::Result { call_id, text } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": text})
        }
    }
}

/// One event of a stream, or a whole completion from a server that does not stream.
#[derive(Deserialize)]
pub(crate) struct Chunk {
    pub choices: Option<Vec<Choice>>,
    pub usage: Option<Usage>,
    pub error: Option<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Choice {
    pub delta: Option<Delta>,
    pub message: Option<Delta>,
    pub finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Delta {
    pub content: Option<String>,
    pub tool_calls: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
pub(crate) struct Fragment {
    pub index: Option<u64>,
    pub id: Option<String>,
    pub function: Option<Function>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Function {
    pub name: Option<String>,
    /// A piece of text, or from some servers the whole object.
    pub arguments: Option<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Usage {
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub prompt_tokens_details: Option<PromptTokens>,
}

#[derive(Deserialize)]
pub(crate) struct PromptTokens {
    pub cached_tokens: Option<u64>,
}

/// The words of an error, which is a string or an object with a `message`.
pub(crate) fn complaint(error: &Value) -> String {
    let error = error.get("error").unwrap_or(error);
    let words = error.get("message").unwrap_or(error);
    words.as_str().map_or_else(|| words.to_string(), str::to_owned)
}
