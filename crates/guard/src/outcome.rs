//! How a call went, as far as the budget cares.

use muster_transcript::{Call, CallResult, Facts};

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
        let facts = call.facts();
        match call.result {
            Some(CallResult::Succeeded) if facts.running => Self::Running,
            Some(CallResult::Succeeded) => Self::Succeeded,
            Some(CallResult::Failed { .. }) => {
                Self::Failed { correctable: is_correctable(facts), exit_code: facts.exit_code }
            }
            Some(CallResult::Refused { .. }) => Self::FAILED,
            Some(CallResult::Cancelled { .. } | CallResult::Unknown) | None => Self::Unknown,
        }
    }
}

fn is_correctable(facts: &Facts) -> bool {
    match facts.code.as_deref() {
        Some("invalid_request" | "incomplete") => true,
        Some("no_match" | "selector_not_unique" | "invalid_selector") => {
            !facts.page_errors && !facts.blocked_requests
        }
        _ => false,
    }
}
