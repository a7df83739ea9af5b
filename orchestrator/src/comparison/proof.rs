//! Whether a change's tests fail without it.

use muster_protocol::{DEPLOY, Outcome, RoundNumber};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Candidate;
use crate::{
    grading::{FailedTest, Grade},
    judging::results,
    store::{self, Db},
};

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

impl Proof {
    pub(super) async fn of(
        db: &mut Db,
        candidate: &Candidate<'_>,
        round: RoundNumber,
    ) -> store::Result<Self> {
        let grafted = results::of_round(db, round, candidate.plan).await?;
        let sound = (candidate.judged.cells.iter())
            .filter(|cell| cell.outcome == Some(Outcome::Passed) || candidate.is_inherited(cell))
            .filter(|cell| cell.scenario != DEPLOY);
        let failures = sound.filter_map(|cell| {
            let key = (cell.scenario.clone(), cell.host.clone());
            let base = candidate.base.get(&key)?;
            let failure = grafted
                .get(&key)
                .filter(|it| it.fails)?
                .failures()
                .find(|it| !base.has_failed_like(it))?;

            let old: Vec<String> = base.failures().flat_map(failed_tests).collect();
            let tests = failed_tests(failure).filter(|test| !old.contains(test)).collect();
            Some(ProofFailure {
                scenario: key.0,
                host: key.1,
                reason: failure.reason.clone(),
                tests,
            })
        });
        let failures: Vec<ProofFailure> = failures.collect();
        let files = candidate.change.proof.iter().flat_map(|proof| proof.files.clone()).collect();
        Ok(Self { round, files, holds: !failures.is_empty(), failures })
    }
}

fn failed_tests(grade: &Grade) -> impl Iterator<Item = String> {
    grade.tests.iter().flat_map(|tests| &tests.failures).map(FailedTest::title)
}
