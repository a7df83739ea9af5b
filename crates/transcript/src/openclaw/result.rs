//! Decides how a call went.
//!
//! `isError` is not enough: depending on the version, it is false for a command that exits
//! non-zero and for most failures inside `tool_call`. The text of a result never makes it a
//! failure; it only tells a refusal or an interruption from the other failures.

use std::iter;

use super::entry::Message;
use crate::{CallResult, UNTOLD_STATUS, builder::LoggedResult, excerpt::reason, facts::Details};

/// How far wrapping is followed, counting the outer result.
const MAX_LEVELS: usize = 3;

const FAILED_STATUSES: [&str; 3] = ["failed", "error", "blocked"];
const REFUSED_STATUSES: [&str; 3] = ["blocked", "denied", "forbidden"];
const CANCELLED_STATUSES: [&str; 3] = ["aborted", "cancelled", "canceled"];

/// From 2026.9, `tool_call` throws a plugin's block as an error with these words.
const BLOCKED: &str = "\" was blocked before execution";

/// The last line of a result whose tool was interrupted, or never started.
const INTERRUPTIONS: [&str; 3] =
    ["Command aborted", "Operation aborted", "Skipped due to queued user message."];

/// A result, or the result that it wraps.
struct Level<'a> {
    message: Message<'a>,
    details: Details<'a>,
}

pub(super) fn read<'a>(message: &Message<'a>) -> LoggedResult<'a> {
    let levels = iter::successors(Some(Level::new(*message)), Level::inner).take(MAX_LEVELS);
    // The innermost failure has the tool's own words; the outer ones quote them as JSON.
    let telling = levels.reduce(|outer, inner| {
        if inner.failed() || !outer.failed() && outer.details.tool.is_present() {
            inner
        } else {
            outer
        }
    });
    let failure = telling.as_ref().filter(|level| level.failed()).map(Level::failure);
    let is_untold = telling.as_ref().is_some_and(|level| level.has_status(&[UNTOLD_STATUS]));
    let otherwise = if is_untold { CallResult::Unknown } else { CallResult::Succeeded };
    LoggedResult {
        printed: None,
        result: failure.unwrap_or(otherwise),
        facts: telling.map(|level| level.details.facts()).unwrap_or_default(),
        content: message.content,
        details: message.details,
        is_error: message.is_error.is_true(),
    }
}

/// The tool that a result of `tool_call` says it ran.
pub(super) fn inner_tool(message: &Message) -> Option<String> {
    let [name] = Level::new(*message).details.tool.fields(["name"])?;
    name.text()
}

impl<'a> Level<'a> {
    fn new(message: Message<'a>) -> Self {
        Self { message, details: message.details.object().unwrap_or_default() }
    }

    fn inner(&self) -> Option<Self> {
        self.details.result.object().map(Self::new)
    }

    fn failed(&self) -> bool {
        self.message.is_error.is_true()
            || self.has_status(&FAILED_STATUSES)
            || self.details.failing_exit_code().is_some()
    }

    fn has_status(&self, statuses: &[&str]) -> bool {
        self.details.status.parse().is_some_and(|status| statuses.contains(&status))
    }

    fn failure(&self) -> CallResult {
        let words = self.details.error.text().unwrap_or_else(|| self.message.content.prose());
        let exit_code = self.details.failing_exit_code();
        let reason = reason(&words, exit_code);
        // A command that ran to its end may have printed anything.
        let own_words = if exit_code.is_some() { "" } else { words.as_str() };

        if self.has_status(&REFUSED_STATUSES)
            || own_words.starts_with("Tool \"") && own_words.contains(BLOCKED)
        {
            CallResult::Refused { reason }
        } else if self.has_status(&CANCELLED_STATUSES)
            || own_words.lines().next_back().is_some_and(|last| INTERRUPTIONS.contains(&last))
        {
            CallResult::Cancelled { reason }
        } else {
            CallResult::Failed { reason }
        }
    }
}
