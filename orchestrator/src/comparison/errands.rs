//! The rounds that a change's round needs before it can be judged.

use std::collections::HashSet;

use muster_protocol::{Class, DEPLOY, Outcome};

use super::Candidate;
use crate::{
    judging::results,
    plan::{Plan, change::Source},
    store::{
        self, Db,
        rounds::{self, Errand},
    },
};

impl<'a> Candidate<'a> {
    /// Those to queue now. The base comes last, since the proof may add to what is asked of it.
    pub async fn errands(&self, db: &mut Db) -> store::Result<Vec<(Errand, &'a Source, Plan)>> {
        let Self { plan, change, .. } = *self;
        let done = rounds::errands(db, self.round).await?;
        let round_for = |wanted| done.iter().find(|(errand, _)| *errand == wanted).map(|it| it.1);

        let mut errands = Vec::new();
        if let Some(proof) = change.proof.as_ref().filter(|_| round_for(Errand::Proof).is_none()) {
            errands.push((Errand::Proof, &proof.source, plan.for_proof()));
        }
        if let Some(replay) = change.replay.as_ref().filter(|_| round_for(Errand::Replay).is_none())
        {
            errands.push((Errand::Replay, &replay.source, plan.for_replay(replay)));
        }
        if !errands.is_empty() || round_for(Errand::Base).is_some() {
            return Ok(errands);
        }

        let mut troubled = self.troubled_cells();
        if let Some(round) = round_for(Errand::Proof) {
            let proof = results::of_round(db, round, plan).await?.into_iter();
            troubled.extend(
                proof.filter(|(_, it)| it.outcome == Outcome::Failed).map(|(cell, _)| cell),
            );
        }
        troubled.retain(|cell| !self.observations.base.contains_key(cell));
        let hosts: HashSet<&str> = troubled.iter().map(|(_, host)| &**host).collect();

        let mut deploying: HashSet<&str> = troubled
            .iter()
            .filter(|(scenario, _)| scenario == DEPLOY)
            .map(|(_, host)| &**host)
            .collect();
        let cells: Vec<_> = (plan.cells())
            .filter(|&(scenario, host)| {
                // Once a host has the base, its test reports come cheap.
                let has_tests = plan.scenarios[scenario].scenario.report.is_some();
                deploying.remove(host)
                    || plan.repeat.get() > 1
                    || troubled.contains(&(scenario.into(), host.into()))
                    || has_tests && hosts.contains(host)
            })
            .collect();
        errands.extend(
            (!cells.is_empty()).then(|| (Errand::Base, &change.base, plan.narrowed(cells))),
        );
        Ok(errands)
    }

    /// Those that would be held against the change.
    fn troubled_cells(&self) -> HashSet<(String, String)> {
        let failed_cascades = (self.judged.cells.iter())
            .filter(|cell| cell.outcome == Some(Outcome::Failed) && cell.cascade_of.is_some())
            .map(|cell| (cell.scenario.clone(), cell.host.clone()));
        (self.judged.findings.iter())
            .filter(|it| matches!(it.class, Class::Regression | Class::Failing | Class::Undecided))
            .filter_map(|finding| Some((finding.scenario.as_ref()?, &finding.hosts)))
            .flat_map(|(scenario, hosts)| hosts.iter().map(|host| (scenario.clone(), host.clone())))
            .chain(failed_cascades)
            .collect()
    }
}
