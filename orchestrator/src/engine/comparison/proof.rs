//! Whether a change's tests fail without it.

use muster_protocol::{DEPLOY, Outcome, RoundNumber};

use super::Candidate;
use crate::{
    engine::judging::results,
    model::{
        comparison::{Proof, ProofFailure},
        grade::Grade,
        test_results::FailedTest,
    },
    store::{self, Db},
};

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
