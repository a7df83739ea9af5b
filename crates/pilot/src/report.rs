//! What came of a journey. Its JSON is that of `muster journey --json`.

use muster_protocol::{Digest, Outcome, browser::Plan, words};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// `passed`, `failed`, `skipped` or `error`.
    pub outcome: Outcome,
    /// One line, with nothing in it that a terminal would obey.
    pub reason: String,
    /// How many moves the tester made.
    pub iterations: usize,
    /// Each of the pilot's decisions, also those that were sent back.
    pub reviews: Vec<Review>,
    /// The steps of a pass, unless their replay failed.
    pub plan: Option<Plan>,
    /// How the plan did with no model. Only a pass has one.
    pub replay: Option<Replay>,
    /// The tester's and the pilot's exchanges, as a session log in OpenClaw's format.
    #[serde(skip)]
    pub log: Vec<u8>,
    /// In the order in which they were taken, from the start page on, and no two alike.
    #[serde(skip)]
    pub screenshots: Vec<Screenshot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub decision: Decision,
    pub reason: String,
    /// For `continue`: what the tester is told.
    pub guidance: Option<String>,
    /// Why the decision did not stand, if it did not.
    pub rejected: Option<String>,
}

words! {
    Decision {
        #[serde(alias = "passed")]
        Pass = "pass",
        Continue = "continue",
        #[serde(alias = "failed")]
        Fail = "fail",
        #[serde(alias = "skip")]
        Skipped = "skipped",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    /// `skipped` for a URL, where a replay would do everything to its server a second time.
    pub outcome: Outcome,
    /// Why it did not pass.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screenshot {
    /// By which a result in the log names it, as `details.screenshot`.
    pub sha256: Digest,
    pub png: Vec<u8>,
}

/// How a journey ends, other than in a pass.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub reason: String,
}

impl Ending {
    pub fn failed(reason: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, reason: reason.into() }
    }

    pub fn error(reason: impl Into<String>) -> Self {
        Self { outcome: Outcome::Error, reason: reason.into() }
    }
}
