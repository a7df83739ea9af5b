//! A change beside its base: cells, pass rates, tests, the proof and the guard's replay.
//!
//! This is a stored format as well as a part of the round document: add fields with defaults.

mod proof;
mod replay;
mod test_changes;

use muster_protocol::{Class, Outcome, RoundNumber};
pub use muster_verdict::{Rates, Runs, Shift};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    proof::{Proof, ProofFailure},
    replay::Replay,
    test_changes::{Names, TestChanges},
};
use crate::{
    judging::{ByCell, Judged, JudgedCell, Observations, results::CellResult},
    plan::{Plan, change::Change},
    store::{
        self, Db,
        rounds::{self, Errand},
    },
};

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

/// A change's round, once it has nothing of its own left to run.
pub struct Candidate<'a> {
    pub round: RoundNumber,
    pub plan: &'a Plan,
    pub change: &'a Change,
    /// The base's latest results, which blame nothing unless they are this round's own controls.
    pub base: &'a ByCell<CellResult>,
    pub observations: &'a Observations<'a>,
    pub judged: &'a Judged,
}

impl Candidate<'_> {
    pub async fn compare(&self, db: &mut Db) -> store::Result<Comparison> {
        let Self { judged, observations, .. } = self;
        let base = judged.cells.iter().filter(|cell| cell.case.is_none()).filter_map(|cell| {
            let (scenario, host) = (cell.scenario.clone(), cell.host.clone());
            let result = self.base.get(&(scenario.clone(), host.clone()))?;
            let (round, outcome, runs) = (result.round, result.outcome, result.passes().collect());
            Some(BaseCell { scenario, host, round, outcome, runs })
        });
        let own = observations.results();
        let mut comparison = Comparison {
            base: base.collect(),
            rates: judged.rates.clone(),
            tests: test_changes::of(db, self, &own).await?,
            ..Comparison::default()
        };
        for (errand, round) in rounds::errands(db, self.round).await? {
            match errand {
                Errand::Proof => comparison.proof = Some(Proof::of(db, self, round).await?),
                Errand::Replay => comparison.replay = Some(Replay::of(db, round).await?),
                Errand::Base | Errand::Control => {}
            }
        }
        Ok(comparison)
    }

    fn is_inherited(&self, cell: &JudgedCell) -> bool {
        self.judged.findings.iter().any(|finding| {
            finding.class == Class::Inherited
                && finding.names(&cell.scenario)
                && finding.hosts.contains(&cell.host)
        })
    }
}
