//! How a call went, as far as the budget cares.

use muster_transcript::{Call, CallResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    /// It succeeded, and reports a process that is still running.
    Running,
    Failed {
        /// An inspection that failed for its plan's fault, and not the page's.
        correctable: bool,
        exit_code: Option<i64>,
    },
    /// It was cancelled, or nothing says how it went.
    Unknown,
}

impl Outcome {
    /// A failure about which there is no more to say.
    pub const FAILED: Self = Self::Failed { correctable: false, exit_code: None };

    pub fn of(call: &Call) -> Self {
        match call.result {
            Some(CallResult::Succeeded) => Self::Succeeded,
            Some(CallResult::Failed { .. } | CallResult::Refused { .. }) => Self::FAILED,
            Some(CallResult::Cancelled { .. } | CallResult::Unknown) | None => Self::Unknown,
        }
    }
}
