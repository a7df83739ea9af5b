//! The lines that Muster and an outside guard exchange. docs/guard-and-replay/replay.md describes them.

use muster_guard::Limit;
use muster_transcript::WholeCall;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::scratch::Scratch;
use crate::Stop;

/// Rises only with a change that an existing guard could not ignore.
pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Numbered<'a> {
    pub id: u64,
    #[serde(flatten)]
    pub message: Message<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Message<'a> {
    Session {
        protocol: u32,
        session: &'a str,
        workspace: &'a str,
    },
    Turn {
        turn: usize,
        prompt: &'a str,
    },
    Before(Call),
    After {
        #[serde(flatten)]
        call: Call,
        result: CallResult,
    },
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Call {
    call: usize,
    model_round: usize,
    call_id: String,
    pub tool: String,
    pub arguments: Value,
    /// The id by which the model named the tool to `tool_call`.
    wrapper: Option<String>,
}

#[derive(Serialize)]
pub(super) struct CallResult {
    pub outcome: &'static str,
    pub text: String,
    pub details: Value,
    pub is_error: bool,
    pub simulated: bool,
}

#[derive(Deserialize)]
pub(super) struct Answer {
    pub id: u64,
    pub protocol: Option<u32>,
    pub decision: Option<Ruling>,
    pub tool: Option<String>,
    pub arguments: Option<Map<String, Value>>,
    pub reason: Option<String>,
    limit: Option<Limit>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ruling {
    Allow,
    Rewrite,
    Refuse,
    Stop,
}

impl Call {
    pub fn new(number: usize, whole: &WholeCall, arguments: Value) -> Self {
        #[derive(Deserialize)]
        struct Wrapper {
            id: String,
        }
        let tool = &whole.call.tool;
        let wrapper = || match serde_json::from_str(&whole.arguments) {
            Ok(Wrapper { id }) => id,
            Err(_) => tool.clone(),
        };
        Self {
            call: number,
            model_round: whole.call.model_round,
            call_id: whole.id.clone(),
            tool: tool.clone(),
            arguments,
            wrapper: whole.call.wrapped.then(wrapper),
        }
    }

    pub fn relocated(&self, scratch: &Scratch) -> Self {
        let mut call = self.clone();
        scratch.relocate_all(&mut call.arguments);
        call
    }
}

impl Answer {
    pub fn stop(&self) -> Stop {
        Stop { limit: self.limit, reason: self.reason.clone() }
    }
}
