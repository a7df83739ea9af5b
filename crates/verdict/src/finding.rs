//! Findings and mends, as they are stored and shown.
//!
//! Every later release must read these: add fields with defaults.

mod gather;
pub(crate) mod wording;

use muster_protocol::Class;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::gather::{findings, mends, sort};
use crate::{
    cost::Cost,
    round::{Labels, LastPass},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// A scenario or a set. Null when the trouble is a host's, or that of several `scenarios`.
    pub scenario: Option<String>,
    /// The plain scenarios that fell together, those that were most solid first.
    #[serde(default)]
    pub scenarios: Vec<String>,
    /// Of a set: those that failed and had passed before, the most solid first.
    #[serde(default)]
    pub cases: Vec<String>,
    pub class: Class,
    #[serde(default)]
    pub basis: Basis,
    /// Whether it rests on the score of a whole set, or of all the plain noisy scenarios.
    #[serde(default)]
    pub pooled: bool,
    /// Whether its scenarios gate the verdict, or for the class `host`, whether that is required.
    /// Null in the rounds of the first release.
    #[serde(default)]
    pub gate: Option<bool>,
    pub hosts: Vec<String>,
    /// The scenarios that it took down.
    pub cascades: Vec<String>,
    pub split: Option<Labels>,
    /// One for each of `hosts`, unless the trouble is a host's.
    pub counts: Vec<Count>,
    /// Whether there was a baseline to judge it by.
    pub has_baseline: bool,
    /// For a regression or drift on the branch, where it last passed.
    #[serde(default)]
    pub last_good: Option<LastPass>,
    /// For a set whose score is too low, what it must be.
    #[serde(default)]
    pub min_score: Option<f64>,
    /// Why its first host failed, or the config's reason for a known failure.
    #[serde(default)]
    pub reason: Option<String>,
    /// Those of its failures, the most frequent first.
    pub signatures: Vec<String>,
    /// Set if it is about a measure, and not about outcomes.
    #[serde(flatten)]
    pub cost: Option<Cost>,
    /// In the environments of its hosts, since the last good round.
    #[serde(default)]
    pub changes: Vec<Change>,
    pub summary: String,
}

/// One thing that differs in a host's environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EnvironmentChange")]
pub struct Change {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    /// Such as "system" or "context_size".
    pub what: String,
    pub from: String,
    pub to: String,
}

/// What a finding's class rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// This round's results and controls alone.
    #[default]
    Results,
    /// A test of this round's results against the baseline.
    Baseline,
    /// A test of the latest first attempts against the reference.
    Decay,
    /// An earlier regression that is not yet mended.
    Open,
    /// Errors that persist on a change, while its base works.
    Errors,
    /// A set passed nothing, or missed its `min_score`.
    Score,
}

/// One host's results in this round, beside its baseline and its controls. For a pooled finding
/// they are first attempts, and for slow decay the latest first attempts beside the reference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "HostCount")]
pub struct Count {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub passes: u32,
    pub runs: u32,
    pub baseline_passes: u32,
    pub baseline_runs: u32,
    #[serde(default)]
    pub control_passes: u32,
    #[serde(default)]
    pub control_runs: u32,
}

/// The end of a regression on some hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mend {
    pub scenario: String,
    pub hosts: Vec<String>,
    pub summary: String,
}

impl Finding {
    /// The scenarios or the set that it is about. A host's finding has none.
    pub fn subjects(&self) -> impl Iterator<Item = &str> {
        self.scenario.iter().chain(&self.scenarios).map(String::as_str)
    }

    /// Whether it is about the outcomes of this scenario or set.
    pub fn names(&self, scenario: &str) -> bool {
        self.cost.is_none() && self.subjects().any(|subject| subject == scenario)
    }
}
