//! A change beside its base: cells, pass rates, tests, the proof and the guard's replay.
//!
//! This is a stored format as well as a part of the round document: add fields with defaults.

use muster_protocol::{Outcome, RoundNumber, replay::Summary};
use muster_transcript::test_report::Totals;
use muster_verdict::{Rates, Runs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_NAMES: usize = 50;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Comparison {
    pub base: Vec<BaseCell>,
    pub rates: Vec<Rates>,
    pub tests: Vec<TestChanges>,
    pub proof: Option<Proof>,
    pub replay: Option<Replay>,
}

impl Comparison {
    /// Why the change cannot be qualified, even if no cell is against it.
    pub fn doubt(&self) -> Option<String> {
        if self.proof.as_ref().is_some_and(|proof| !proof.holds) {
            return Some("The change's tests were not shown to fail without it.".to_owned());
        }
        let TestChanges { scenario, .. } = self.tests.iter().find(|tests| tests.cut_short)?;
        Some(format!(
            "{scenario} fails as on the base, but fewer tests are left passing, so that may hide another failure."
        ))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BaseCell {
    pub scenario: String,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub round: RoundNumber,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub runs: Runs,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub round: RoundNumber,
    pub files: Vec<String>,
    pub holds: bool,
    /// The cells that the change's tests make fail on the base, and not with the change.
    pub failures: Vec<ProofFailure>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProofFailure {
    pub scenario: String,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub reason: Option<String>,
    pub tests: Vec<String>,
}

/// One of `result` and `reason` is there, so that no failure reads as "no difference".
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    pub round: RoundNumber,
    pub result: Option<Summary>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TestChanges {
    pub scenario: String,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub base: Option<Totals>,
    pub head: Option<Totals>,
    pub newly_failing: Names,
    pub newly_passing: Names,
    /// Removed or skipped, which is the cheapest way to make a test stop failing.
    pub no_longer_run: Names,
    /// An inherited failure has lost tests. Its exit status cannot tell if they broke or were removed.
    pub cut_short: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TestNames")]
pub struct Names {
    pub count: usize,
    pub names: Vec<String>,
}

impl<'a> FromIterator<&'a String> for Names {
    fn from_iter<I: IntoIterator<Item = &'a String>>(names: I) -> Self {
        let all = Vec::from_iter(names);
        Self { count: all.len(), names: all.into_iter().take(MAX_NAMES).cloned().collect() }
    }
}
