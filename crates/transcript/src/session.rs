//! The session model, which is the same whichever agent wrote the log.
//!
//! Every text in it is an excerpt: one line, free of control characters, and no longer than
//! [`MAX_EXCERPT_CHARS`](crate::MAX_EXCERPT_CHARS).

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub format: Format,
    pub turns: Vec<Turn>,
    /// Lines of which some or all could not be read.
    pub damaged_lines: usize,
}

impl Session {
    /// The most turns and calls, together, in one session.
    pub const MAX_ITEMS: usize = 250_000;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    OpenClaw,
}

impl Format {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenClaw => "openclaw",
        }
    }
}

/// A prompt, and all that the agent did before the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// Empty when the log begins in the middle of a turn.
    pub prompt: String,
    /// In the order in which the model made them.
    pub calls: Vec<Call>,
    /// How the turn's last model response ended, if the log says.
    pub stop: Option<Stop>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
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

/// Whether a model server's error says that the prompt was too long, which is the agent's doing.
pub fn is_context_overflow(message: &str) -> bool {
    const PHRASES: [&str; 5] = [
        "context overflow",
        "context size",
        "context length",
        "context window",
        "prompt is too long",
    ];
    let message = message.to_lowercase();
    PHRASES.iter().any(|phrase| message.contains(phrase))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// For a wrapped call, the inner tool's bare name.
    pub tool: String,
    /// Whether the model reached the tool through `tool_call`.
    pub wrapped: bool,
    /// JSON as the model wrote it. Empty when the log has only the result.
    pub arguments: String,
    /// `None` when the log has no result for the call.
    pub result: Option<CallResult>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallResult {
    Succeeded,
    Failed { reason: String },
}

impl Call {
    /// What went wrong, if the call failed. A call with no result has not failed.
    pub fn failure(&self) -> Option<&str> {
        match &self.result {
            Some(CallResult::Failed { reason }) => Some(reason),
            Some(CallResult::Succeeded) | None => None,
        }
    }
}
