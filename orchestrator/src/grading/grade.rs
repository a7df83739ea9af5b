//! A grade, as it is stored and as the round document shows it.

use muster_protocol::{Digest, Outcome, prose};
use serde::{Deserialize, Serialize};

use super::{MAX_REASON_CHARS, Signature, Tests, signature::Gist};

pub struct Graded {
    pub outcome: Outcome,
    pub grade: Grade,
    /// The session that was read from the attempt's log.
    pub session: Option<Digest>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grade {
    /// Why the attempt did not pass.
    pub reason: Option<String>,
    /// The last lines printed by whatever went wrong.
    pub tail: Vec<String>,
    pub checks: Vec<CheckResult>,
    /// What its test reports say.
    pub tests: Option<Tests>,
    /// Whether the session log holds fewer turns than were driven.
    pub log_incomplete: bool,
    pub damaged_lines: usize,
    pub signature: Option<Signature>,
}

impl Grade {
    pub fn because(reason: &str) -> Self {
        Self { reason: Some(prose::excerpt(reason, MAX_REASON_CHARS)), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub kind: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub attachments: Attachments,
}

/// What a check leaves for a person to look at.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachments {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<serde_json::Value>,
    #[serde(skip)]
    pub gist: Gist,
}
