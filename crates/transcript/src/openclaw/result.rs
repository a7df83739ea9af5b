//! Decides whether a tool's result is a failure.
//!
//! `isError` is not enough: depending on the version, it is false for a command that exits
//! non-zero and for most failures inside `tool_call`. The text of a result never decides.

use std::iter;

use serde::Deserialize;

use super::entry::{self, Message};
use crate::{CallResult, excerpt::excerpt, json::Json};

/// How far wrapping is followed, counting the outer result.
const MAX_LEVELS: usize = 3;

const FAILED_STATUSES: [&str; 3] = ["failed", "error", "blocked"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details<'a> {
    #[serde(borrow)]
    status: Json<'a>,
    exit_code: Json<'a>,
    error: Json<'a>,
    tool: Json<'a>,
    result: Json<'a>,
}

#[derive(Deserialize)]
struct Tool<'a> {
    #[serde(borrow)]
    name: Json<'a>,
}

/// A result, or the result that it wraps.
struct Level<'a> {
    message: Message<'a>,
    details: Details<'a>,
}

pub(super) fn classify(message: &Message) -> CallResult {
    let levels = iter::successors(Some(Level::new(*message)), Level::inner).take(MAX_LEVELS);
    // The innermost failure has the tool's own words; the outer ones quote them as JSON.
    match levels.filter(Level::failed).last() {
        Some(level) => CallResult::Failed { reason: level.reason() },
        None => CallResult::Succeeded,
    }
}

/// The tool that a result of `tool_call` says it ran.
pub(super) fn inner_tool(message: &Message) -> Option<String> {
    Level::new(*message).details.tool.object::<Tool>()?.name.text()
}

impl<'a> Level<'a> {
    fn new(message: Message<'a>) -> Self {
        Self { message, details: message.details.object().unwrap_or_default() }
    }

    fn inner(&self) -> Option<Self> {
        self.details.result.object().map(Self::new)
    }

    fn failed(&self) -> bool {
        self.message.is_error.parse() == Some(true)
            || self.details.status.parse().is_some_and(|status| FAILED_STATUSES.contains(&status))
            || self.failing_exit_code().is_some()
    }

    fn failing_exit_code(&self) -> Option<i64> {
        self.details.exit_code.parse().filter(|&code| code != 0)
    }

    fn reason(&self) -> String {
        let words = self.details.error.text().unwrap_or_else(|| entry::text(self.message.content));
        match (self.failing_exit_code(), excerpt(&words).as_str()) {
            (Some(code), "") => format!("exit code {code}"),
            (Some(code), words) => excerpt(&format!("exit code {code}: {words}")),
            (None, "") => "no reason was logged".to_owned(),
            (None, words) => words.to_owned(),
        }
    }
}
