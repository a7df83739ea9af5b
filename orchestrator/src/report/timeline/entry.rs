//! One thing that happened in a session.

use muster_guard::{Limit, Spent};
use muster_transcript::{CallResult, Part, Passages, Session, Stop};
use schemars::JsonSchema;
use serde::Serialize;

use super::outline::Slot;

/// Turns are counted from 1. A text of more than 8 KiB is cut, and ends in `…`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    Prompt {
        turn: usize,
        text: String,
    },
    Call(CallEntry),
    Ending {
        turn: usize,
        /// What the model said after its last call.
        text: String,
        /// `answered`, `tool_use`, `length`, `aborted` or `error`, if the log says.
        stop: Option<&'static str>,
        error: Option<String>,
        model_rounds: usize,
        input_tokens: u64,
        output_tokens: u64,
        /// The one that answered, if the log says.
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<String>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct CallEntry {
    pub turn: usize,
    /// From 1, within its turn or its attempt.
    pub call: usize,
    /// The subagent that made it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// What the model said just before it.
    pub said: String,
    /// For a wrapped call, this and `arguments` and `output` are the inner tool's.
    pub tool: String,
    pub wrapped: bool,
    pub arguments: String,
    /// `succeeded`, `failed`, `refused`, `cancelled` or `unknown`, if the log has a result.
    pub result: Option<&'static str>,
    pub reason: Option<String>,
    pub output: String,
    /// With this call. Null after the trip.
    pub spent: Option<Spent>,
    pub tripped: Option<Limit>,
}

impl Entry {
    pub(super) fn new(slot: &Slot, session: &Session, passages: &mut Passages) -> Self {
        match *slot {
            Slot::Prompt { turn } => {
                Self::Prompt { turn: turn + 1, text: passages.take(Part::Prompt(turn)) }
            }
            Slot::Call { turn, index, after, number, spent, tripped } => {
                let call = &session.turns[turn].calls[index];
                Self::Call(CallEntry {
                    turn: turn + 1,
                    call: number,
                    subagent: call.subagent.as_deref().map(Into::into),
                    said: after
                        .map(|calls| passages.take(Part::Said(turn, calls)))
                        .unwrap_or_default(),
                    tool: call.tool.clone(),
                    wrapped: call.wrapped,
                    arguments: passages.take(Part::Arguments(turn, index)),
                    result: call.result.as_ref().map(CallResult::as_str),
                    reason: call.result.as_ref().and_then(CallResult::reason).map(Into::into),
                    output: passages.take(Part::Output(turn, index)),
                    spent,
                    tripped,
                })
            }
            Slot::Ending { turn, calls } => {
                let ended = &session.turns[turn];
                Self::Ending {
                    turn: turn + 1,
                    text: passages.take(Part::Said(turn, calls)),
                    stop: ended.stop.as_ref().map(Stop::as_str),
                    error: match &ended.stop {
                        Some(Stop::Error { message }) => Some(message.clone()),
                        _ => None,
                    },
                    model_rounds: ended.model_rounds,
                    input_tokens: ended.tokens.input,
                    output_tokens: ended.tokens.output,
                    model: ended.model.clone(),
                }
            }
        }
    }
}
