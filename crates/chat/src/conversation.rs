//! What is said to a model, and what it says.

use muster_transcript::Tokens;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    System(String),
    User(String),
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
    },
    /// Servers insist on one for each call, before any other message.
    Result {
        call_id: String,
        text: String,
    },
}

impl Message {
    pub fn text(&self) -> &str {
        let (Self::System(text)
        | Self::User(text)
        | Self::Assistant { text, .. }
        | Self::Result { text, .. }) = self;
        text
    }

    pub fn calls(&self) -> &[ToolCall] {
        match self {
            Self::Assistant { calls, .. } => calls,
            Self::System(_) | Self::User(_) | Self::Result { .. } => &[],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Unique in its conversation, whatever the server sent.
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be JSON.
    pub arguments: String,
}

impl ToolCall {
    /// With a new id.
    pub fn new(name: String, arguments: String) -> Self {
        Self { id: Self::new_id(), name, arguments }
    }

    pub fn new_id() -> String {
        // Mistral's chat template takes only nine letters and digits.
        std::iter::repeat_with(fastrand::alphanumeric).take(9).collect()
    }

    /// No arguments at all are an empty object.
    pub fn object(&self) -> serde_json::Result<Map<String, Value>> {
        match self.arguments.trim() {
            "" => Ok(Map::new()),
            text => serde_json::from_str(text),
        }
    }

    /// Arguments that are a JSON object as they stand, and `{}` for any others.
    pub(crate) fn sound_arguments(&self) -> &str {
        let is_object = serde_json::from_str::<Map<String, Value>>(&self.arguments).is_ok();
        if is_object { &self.arguments } else { "{}" }
    }

    pub fn result(&self, text: impl Into<String>) -> Message {
        Message::Result { call_id: self.id.clone(), text: text.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Without the reasoning that a server sends apart from it, but with any that it leaves in.
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub finish: Finish,
    pub tokens: Tokens,
    /// What the server calls the model that answered, and itself.
    pub model: Option<String>,
    pub fingerprint: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Finish {
    #[default]
    Stop,
    ToolCalls,
    /// It ran out of tokens, so its text or its last call is cut short.
    Length,
}
