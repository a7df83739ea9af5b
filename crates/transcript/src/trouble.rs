//! Whose doing an error is. Servers give each of these all sorts of statuses, and agents log few of
//! those, so only the words tell them apart.

use regex::regex;

/// Why a model's response ended in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The agent sent more than the model's context holds.
    Overflow,
    /// The model wrote more than its agent allows in one response.
    OutputLimit,
    /// The model wrote a tool call that the server could not parse.
    UnparsableCall,
    /// The server is down, busy or broken, or the agent is set up wrongly for it.
    Server,
}

/// The first row with a phrase in the message decides.
const PHRASES: [(Trouble, &[&str]); 4] = [
    (
        // It may quote whatever the model wrote, so it goes first.
        Trouble::UnparsableCall,
        &[
            Trouble::UnparsableCall.describe(),
            "error parsing tool call",
            "failed to parse tool call",
            "failed to parse input",
            "output that does not match the expected",
        ],
    ),
    // The slots of llama.cpp share one cache, and each gets this when they fill it together.
    (
        Trouble::Server,
        &[
            "context size has been exceeded",
            "rate limit",
            "too many requests",
            "more system memory",
        ],
    ),
    (
        Trouble::Overflow,
        &[
            "context overflow",
            "context size",
            "context length",
            "context_length_exceeded",
            "context window",
            "prompt is too long",
            "no longer fits the model's context",
        ],
    ),
    (Trouble::OutputLimit, &["output token maximum", "reason: max_output_tokens"]),
];

impl Trouble {
    pub fn of(message: &str) -> Self {
        let message = message.to_lowercase();
        // These statuses say that the server is busy or away, whatever words come with them.
        if regex!(r"^\D{0,12}\b(?:429|50[234]|529)\b").is_match(&message) {
            return Self::Server;
        }
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        PHRASES.iter().find(|(_, phrases)| says(phrases)).map_or(Self::Server, |row| row.0)
    }

    /// Whether the model wrote something that could not be used, which costs as a failed call does.
    pub fn is_failed_response(self) -> bool {
        matches!(self, Self::OutputLimit | Self::UnparsableCall)
    }

    /// A clause that can be followed by the error's own words.
    pub const fn describe(self) -> &'static str {
        match self {
            Self::Overflow => "the conversation overflowed the model's context",
            Self::OutputLimit => "the model's response passed the agent's limit of output tokens",
            Self::UnparsableCall => "the model wrote a tool call that its server could not parse",
            Self::Server => "the model server failed",
        }
    }
}

/// Whether a call failed for this reason because the agent has no such tool.
pub fn is_missing_tool(reason: &str) -> bool {
    // As pi and OpenClaw, Qwen Code, Claude Code, Codex and Muster's own agent say it.
    regex!(
        r"(?ix) ^ (?: (?: error | failed | not\ written ) : \ )?
          (?: tool \ \S+ \ not\ found | unknown\ tool | no\ such\ tool | unsupported\ (?: custom\ tool\ )? call
            | there\ is\ no\ tool )"
    )
    .is_match(reason)
}

#[cfg(test)]
mod tests {
    use super::{Trouble::*, *};

    #[test]
    fn each_servers_words_are_laid_at_the_right_door() {
        for (message, trouble) in [
            ("400 request (5021 tokens) exceeds the available context size (4096)", Overflow),
            ("Prompt is too long", Overflow),
            ("500 Context size has been exceeded.", Server),
            ("exceeded retry limit, last status: 429 Too Many Requests", Server),
            ("Connection error.", Server),
            ("API Error: 429 over the quota for this context window", Server),
            ("API Error: Claude's response exceeded the 32000 output token maximum.", OutputLimit),
            ("Incomplete response returned, reason: max_output_tokens", OutputLimit),
            ("500 error parsing tool call: raw='{\"text\":\"rate limit\"]'", UnparsableCall),
            ("Failed to parse input at pos 12: <tool_call>{", UnparsableCall),
            ("The model produced output that does not match the expected format", UnparsableCall),
        ] {
            assert_eq!(Trouble::of(message), trouble, "{message}");
        }
    }

    #[test]
    fn a_missing_tool_is_told_from_a_tool_that_misses_something() {
        for reason in [
            "Tool frob not found",
            "Tool \"frob\" not found in registry.",
            "Error: No such tool available: frob",
            "unsupported call: frob",
            "Failed: there is no tool `frob`; the tools are read and write.",
        ] {
            assert!(is_missing_tool(reason), "{reason}");
        }
        for reason in ["exit code 1: unknown tool", "File notes.txt not found"] {
            assert!(!is_missing_tool(reason), "{reason}");
        }
    }
}
