//! A corpus through the guards of a change and of its base, as a runner reports it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The folders of a replay's tree.
pub const BASE: &str = "base";
pub const HEAD: &str = "head";
pub const CORPUS: &str = "corpus";

/// The reply of a `replay` action, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "ReplaySummary")]
pub struct Summary {
    /// Those that were replayed.
    pub sessions: usize,
    /// Of these, how many differ in a decision, and how many only in wording.
    pub decisions: usize,
    pub wordings: usize,
    /// How many could not be replayed.
    pub unreplayed: usize,
    pub differences: Vec<Difference>,
    pub errors: Vec<Unreplayed>,
}

impl Summary {
    pub const MAX_LISTED: usize = 50;
}

/// A session's first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReplayDifference")]
pub struct Difference {
    pub file: String,
    pub turn: usize,
    pub call: usize,
    pub tool: String,
    pub kind: Kind,
    /// What each guard did, as in "allows it".
    pub base: String,
    pub head: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unreplayed {
    pub file: String,
    pub reason: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DifferenceKind")]
pub enum Kind {
    Decision,
    /// Both refused, or both stopped, for reasons that read differently.
    Wording,
}
