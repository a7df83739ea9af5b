//! The budget, and the state machine that spends it one call at a time.

use muster_transcript::{Call, CallResult};
use serde::{Deserialize, Serialize};

/// Tools that only tell the model about other tools. Looking one up is not progress.
const DISCOVERY_TOOLS: [&str; 3] = ["tool_search", "tool_describe", "pixel_ods_skill"];

/// The failure that reaches either number stops the turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Failures with no success between them.
    pub consecutive: u32,
    /// Failures in the whole turn.
    pub total: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { consecutive: 4, total: 12 }
    }
}

/// The part of a [`Budget`] that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Consecutive,
    Total,
}

/// What one turn has spent of its budget.
#[derive(Clone, Debug)]
pub struct Guard {
    budget: Budget,
    consecutive: u32,
    total: u32,
}

impl Guard {
    pub fn new(budget: Budget) -> Self {
        Self { budget, consecutive: 0, total: 0 }
    }

    /// Books a call, and returns the limit that has stopped the turn, if any. A stop is final.
    pub fn observe(&mut self, call: &Call) -> Option<Limit> {
        if self.reached().is_none() {
            match call.result {
                Some(CallResult::Failed { .. } | CallResult::Refused { .. }) => {
                    self.consecutive += 1;
                    self.total += 1;
                }
                Some(CallResult::Succeeded) if !DISCOVERY_TOOLS.contains(&call.tool.as_str()) => {
                    self.consecutive = 0;
                }
                Some(
                    CallResult::Succeeded | CallResult::Cancelled { .. } | CallResult::Unknown,
                )
                | None => {}
            }
        }
        self.reached()
    }

    fn reached(&self) -> Option<Limit> {
        // Only a failure can stop a turn, even under a budget of zero.
        if self.consecutive >= self.budget.consecutive.max(1) {
            Some(Limit::Consecutive)
        } else if self.total >= self.budget.total.max(1) {
            Some(Limit::Total)
        } else {
            None
        }
    }
}
