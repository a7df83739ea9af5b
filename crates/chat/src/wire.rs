//! The JSON of a chat completion, read as leniently as servers differ.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Message, Tool};

pub(crate) fn request(
    model: &str,
    settings: &Map<String, Value>,
    messages: &[Message],
    tools: &[Tool],
) -> Value {
    let mut request = Value::Object(settings.clone());
    request["model"] = model.into();
    request["stream"] = true.into();
    request["stream_options"] = json!({"include_usage": true});
    // An empty one would only take the place of the model's own.
    let is_blank = |message: &Message| matches!(message, Message::System(text) if text.is_empty());
    request["messages"] = messages.iter().filter(|it| !is_blank(it)).map(message).collect();
    // Some servers refuse an empty list.
    if !tools.is_empty() {
        request["tools"] =
            tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    }
    request
}

/// The same request, for an answer in one piece.
pub(crate) fn unstreamed(request: &mut Value) {
    request["stream"] = false.into();
    request.as_object_mut().map(|fields| fields.remove("stream_options"));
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
    #[serde(default)]
    pub model: Value,
    #[serde(default)]
    pub system_fingerprint: Value,
}

#[derive(Deserialize)]
pub(crate) struct Choice {
    pub delta: Option<Delta>,
    pub message: Option<Delta>,
    pub finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Delta {
    /// A text, or a list of parts of which some may be reasoning.
    #[serde(default)]
    content: Value,
    #[serde(default)]
    reasoning: Value,
    #[serde(default)]
    reasoning_content: Value,
    pub tool_calls: Option<Vec<Fragment>>,
}

impl Delta {
    pub fn text(&self) -> String {
        let Value::Array(parts) = &self.content else {
            return self.content.as_str().unwrap_or_default().to_owned();
        };
        let said = parts.iter().filter(|part| part["type"] == "text");
        said.filter_map(|part| part["text"].as_str()).collect()
    }

    pub fn is_empty(&self) -> bool {
        let texts = [&self.content, &self.reasoning, &self.reasoning_content];
        self.tool_calls.is_none() && texts.iter().all(|text| text.is_null() || *text == "")
    }
}

#[derive(Deserialize)]
pub struct Fragment {
    pub index: Option<u64>,
    pub id: Option<String>,
    pub function: Option<Function>,
}

#[derive(Default, Deserialize)]
pub struct Function {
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
pub fn complaint(error: &Value) -> String {
    let error = error.get("error").unwrap_or(error);
    let words = error.get("message").unwrap_or(error);
    words.as_str().map_or_else(|| words.to_string(), str::to_owned)
}

/// As [`complaint`], for the body of an answer, which need not be JSON.
pub fn complaint_in(body: &[u8]) -> String {
    serde_json::from_slice(body)
        .map_or_else(|_| String::from_utf8_lossy(body).into(), |json| complaint(&json))
}
