//! How a call went, and what the model is told of it.

use std::io;

use muster_protocol::prose;
use serde_json::{Value, json};

use crate::abort::Abort;

pub struct Outcome {
    pub text: String,
    /// For the log, where they tell a reader what the guard was told.
    pub details: Value,
    pub booked: muster_guard::Outcome,
}

/// Why a tool did not do its work.
pub enum ToolError {
    /// The arguments do not have the tool's shape.
    Arguments(String),
    /// Anything else that the model can mend, as a clause.
    Mistake(String),
    /// The turn cannot go on.
    Abort(Abort),
}

pub type Done = Result<Outcome, ToolError>;

impl Outcome {
    pub fn success(text: String) -> Self {
        Self { text, details: json!({}), booked: muster_guard::Outcome::Succeeded }
    }

    pub fn failure(text: String) -> Self {
        Self::unsuccessful(text, "error")
    }

    /// By the guard.
    pub fn refusal(text: String) -> Self {
        Self::unsuccessful(text, "blocked")
    }

    pub fn cancelled() -> Self {
        Self::unsuccessful("The turn ended before this call did.".to_owned(), "cancelled")
    }

    pub fn is_error(&self) -> bool {
        self.booked != muster_guard::Outcome::Succeeded
    }

    fn unsuccessful(text: String, status: &str) -> Self {
        Self { text, details: json!({"status": status}), booked: muster_guard::Outcome::FAILED }
    }
}

impl ToolError {
    /// For an error at a path that the model named. A disk that takes nothing is not its fault.
    pub fn at(path: &str) -> impl Fn(io::Error) -> Self {
        use io::ErrorKind::*;
        move |error| {
            let path = prose::excerpt(path, 120);
            match error.kind() {
                StorageFull | QuotaExceeded | ReadOnlyFilesystem => {
                    Abort::Error(format!("the workspace cannot be written to: {error}")).into()
                }
                NotFound => format!("{path} does not exist").into(),
                NotADirectory => format!("{path} has a file where a folder should be").into(),
                IsADirectory => format!("`{path}` is a folder; name a file in it").into(),
                _ => format!("{path}: {error}").into(),
            }
        }
    }
}

impl From<String> for ToolError {
    fn from(clause: String) -> Self {
        Self::Mistake(clause)
    }
}

impl From<Abort> for ToolError {
    fn from(abort: Abort) -> Self {
        Self::Abort(abort)
    }
}
