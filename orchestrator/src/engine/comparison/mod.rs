//! Compares a change with its base, once its round and its sub-rounds have run.

mod proof;
mod replay;
mod test_changes;

use muster_protocol::{Class, RoundNumber};

use super::judging::{ByCell, Observations, results::CellResult};
use crate::{
    model::{
        comparison::{BaseCell, Comparison, Proof, Replay},
        judged::{Judged, JudgedCell},
        plan::{Plan, change::Change},
        purpose::SubRound,
    },
    store::{self, Db, rounds},
};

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
        for (kind, round) in rounds::sub_rounds(db, self.round).await? {
            match kind {
                SubRound::Proof => comparison.proof = Some(Proof::of(db, self, round).await?),
                SubRound::Replay => comparison.replay = Some(Replay::of(db, round).await?),
                SubRound::Base | SubRound::Control => {}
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
