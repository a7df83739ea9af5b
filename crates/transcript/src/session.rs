//! The session model, which is the same whichever agent wrote the log.
//!
//! Every text in it is an excerpt: one line, free of control characters, and no longer than
//! [`MAX_EXCERPT_CHARS`](crate::MAX_EXCERPT_CHARS). It is serialised as it stands, so its names
//! are public.

use std::ops::Add;

use muster_protocol::words;
use serde::Serialize;

use crate::{Facts, Fingerprint};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Session {
    pub format: Format,
    /// In logged order. Abandoned branches and compacted history stay, since that work was done.
    pub turns: Vec<Turn>,
    /// Lines (in ATIF, steps) of which some or all could not be read.
    pub damaged_lines: usize,
}

impl Session {
    /// The most turns and calls, together, in one session.
    pub const MAX_ITEMS: usize = 250_000;

    pub fn tokens(&self) -> Tokens {
        self.turns.iter().map(|turn| turn.tokens).fold(Tokens::default(), Add::add)
    }
}

words! {
    Format {
        /// Also its export, and pi, whose logs cannot be told from OpenClaw's.
        OpenClaw = "openclaw",
        ClaudeCode = "claude-code",
        Codex = "codex",
        QwenCode = "qwen-code",
        Atif = "atif",
    }
}

/// A prompt, and all that the agent did before the next one.
///
/// A prompt is a message that sets the model to work, whoever sent it: a heartbeat or a subagent's
/// report is one. What an agent adds around prompts (instructions, summaries, echoes) is not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Turn {
    /// Empty when the log begins in the middle of a turn.
    pub prompt: String,
    /// The last thing that the model said, without its reasoning.
    pub answer: String,
    /// How many times the model responded.
    pub model_rounds: usize,
    /// In the order in which they were logged, with those of its subagents.
    pub calls: Vec<Call>,
    /// With those of its subagents.
    pub tokens: Tokens,
    /// How the turn's last model response ended, if the log says.
    pub stop: Option<Stop>,
    /// The model that answered last, if the log says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The one that the agent asked for, if another answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_model: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_responses: Vec<FailedResponse>,
    /// The error of a model server that was a subagent's end.
    #[serde(skip)]
    pub subagent_outage: Option<String>,
}

/// A response that passed the agent's output limit, or whose call the server could not parse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FailedResponse {
    /// How many of the turn's calls came before it.
    pub after_calls: usize,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Box<str>>,
}

/// Zero where the log does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tokens {
    /// All that the model was given, cached or not.
    pub input: u64,
    /// The part of `input` that was read from a cache.
    pub cached: u64,
    pub output: u64,
}

impl Tokens {
    /// From a log whose count of input includes what was cached.
    pub(crate) fn together([input, cached, output]: [u64; 3]) -> Self {
        Self { input, cached, output }
    }

    /// From a log that counts what was read from or written to a cache apart from other input.
    pub(crate) fn apart([fresh, written, cached, output]: [u64; 4]) -> Self {
        Self { input: fresh.saturating_add(written).saturating_add(cached), cached, output }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            output: self.output.saturating_add(other.output),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Stop {
    Answered,
    /// The model asked for a tool, so a turn that ends this way was cut short.
    ToolUse,
    /// The model ran out of tokens.
    Length,
    Aborted,
    Error {
        message: String,
    },
}

impl Stop {
    /// Each that [`Self::as_str`] gives.
    pub const WORDS: [&str; 5] = ["answered", "tool_use", "length", "aborted", "error"];

    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::ToolUse => "tool_use",
            Self::Length => "length",
            Self::Aborted => "aborted",
            Self::Error { .. } => "error",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Call {
    /// For a wrapped call, the inner tool's bare name.
    pub tool: String,
    /// Whether the model reached the tool through `tool_call`.
    pub wrapped: bool,
    /// As the model wrote them, usually JSON. Empty when the log has only the result.
    pub arguments: String,
    /// The response that made the call, counted from 1 among those of its agent in the turn.
    pub model_round: usize,
    /// The subagent that made it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Box<str>>,
    /// `None` when the log has no result for the call.
    pub result: Option<CallResult>,
    /// Of the whole arguments, unwrapped. A [`WholeCall`](crate::WholeCall) has those instead.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
    /// `None` when there is nothing to tell, as with most calls; see [`Self::facts`].
    #[serde(skip)]
    pub facts: Option<Box<Facts>>,
}

impl Call {
    pub fn facts(&self) -> &Facts {
        self.facts.as_deref().unwrap_or(Facts::NONE)
    }

    /// What went wrong, if the call failed or was refused: the two that are the model's doing.
    pub fn failure(&self) -> Option<&str> {
        match self.result.as_ref()? {
            CallResult::Failed { reason } | CallResult::Refused { reason } => Some(reason),
            CallResult::Succeeded | CallResult::Cancelled { .. } | CallResult::Unknown => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CallResult {
    Succeeded,
    Failed {
        reason: String,
    },
    /// A person, a plugin or a policy did not let it run.
    Refused {
        reason: String,
    },
    /// It was interrupted, or dropped because a call beside it failed.
    Cancelled {
        reason: String,
    },
    /// The log has a result, and no sign of how it went.
    Unknown,
}

impl CallResult {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed { .. } => "failed",
            Self::Refused { .. } => "refused",
            Self::Cancelled { .. } => "cancelled",
            Self::Unknown => "unknown",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Failed { reason } | Self::Refused { reason } | Self::Cancelled { reason } => {
                Some(reason)
            }
            Self::Succeeded | Self::Unknown => None,
        }
    }
}
