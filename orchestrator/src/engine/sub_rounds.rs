//! The rounds that another needs before it can be judged: its controls, a proof, a replay.

use std::collections::HashSet;

use indexmap::IndexMap;
use muster_protocol::{DEPLOY, Outcome, RoundNumber};

use super::{
    judging::{
        ByCell, CellKey, Observations, Wanted,
        results::{self, CellResult},
    },
    submit_in,
};
use crate::{
    model::{
        plan::{
            Plan,
            change::{Change, Source},
        },
        purpose::{Purpose, SubRound},
        round::{NewRound, Planned},
    },
    store::{self, Db, rounds},
};

/// Those of one round that has nothing of its own left to run.
pub(super) struct SubRounds<'a> {
    pub db: &'a mut Db,
    pub round: RoundNumber,
    pub planned: &'a Planned,
}

impl SubRounds<'_> {
    /// Queues the controls that a round of the branch wants, and says whether there are any.
    pub async fn control_last_good(
        &mut self,
        observations: &mut Observations<'_>,
        mut wanted: Wanted,
    ) -> store::Result<bool> {
        loop {
            let mut by_commit: IndexMap<&str, (RoundNumber, Vec<&CellKey>)> = IndexMap::new();
            for (cell, good) in &wanted.controls {
                let Some(good) = good else { continue };
                by_commit.entry(&good.commit).or_insert((good.round, Vec::new())).1.push(cell);
            }
            let mut has_queued = false;
            for (good, cells) in by_commit.values() {
                let Some(source) = self.source_of(*good).await? else {
                    observations.note_pruned(*good);
                    continue;
                };
                let plan = self.planned.plan.for_control(cells.iter().map(|cell| borrowed(cell)));
                self.queue(SubRound::Control, &source, plan).await?;
                has_queued = true;
            }
            if has_queued || by_commit.is_empty() {
                return Ok(has_queued);
            }
            wanted = observations.wanted();
        }
    }

    /// Queues what a change still needs. With nothing left, it gives what is known of the base.
    ///
    /// The base comes last, since the proof may add to what is asked of it.
    pub async fn serve_change(
        &mut self,
        change: &Change,
        wanted: &Wanted,
    ) -> store::Result<Option<ByCell<CellResult>>> {
        let (Planned { plan, purpose, .. }, round) = (self.planned, self.round);
        if let Some(original) = purpose.regrade_of() {
            return results::of_base(self.db, original, plan, change).await.map(Some);
        }
        let done = rounds::sub_rounds(self.db, round).await?;
        let round_for = |wanted| done.iter().find(|(kind, _)| *kind == wanted).map(|it| it.1);

        let proof = change.proof.as_ref().filter(|_| round_for(SubRound::Proof).is_none());
        if let Some(proof) = proof {
            self.queue(SubRound::Proof, &proof.source, plan.for_proof()).await?;
        }
        let replay = change.replay.as_ref().filter(|_| round_for(SubRound::Replay).is_none());
        if let Some(replay) = replay {
            self.queue(SubRound::Replay, &replay.source, plan.for_replay(replay)).await?;
        }
        if proof.is_some() || replay.is_some() {
            return Ok(None);
        }

        let mut cells: HashSet<CellKey> = wanted.controls.iter().map(|it| it.0.clone()).collect();
        let is_first = round_for(SubRound::Base).is_none();
        if let Some(proof) = round_for(SubRound::Proof).filter(|_| is_first) {
            let known = results::of_base(self.db, round, plan, change).await?;
            let grafted = results::of_round(self.db, proof, plan).await?.into_iter();
            let failed = grafted.filter(|(_, result)| result.outcome == Outcome::Failed);
            cells.extend(failed.map(|(cell, _)| cell).filter(|cell| !known.contains_key(cell)));
        }
        let is_repeated = is_first && plan.repeat.get() > 1;
        if cells.is_empty() && !is_repeated {
            return results::of_base(self.db, round, plan, change).await.map(Some);
        }
        let mut control = plan.for_control(base_cells(plan, &cells, is_first));
        if is_repeated {
            control.repeat = plan.repeat;
        }
        self.queue(SubRound::Base, &change.base, control).await.map(|()| None)
    }

    /// None if its tree has been pruned.
    async fn source_of(&mut self, round: RoundNumber) -> store::Result<Option<Source>> {
        let Some(round) = rounds::get(self.db, round).await? else { return Ok(None) };
        let tree = rounds::tree_of(self.db, &round.commit).await?;
        Ok(tree.map(|tree| Source { commit: round.commit, subject: round.subject, tree }))
    }

    async fn queue(&mut self, kind: SubRound, source: &Source, plan: Plan) -> store::Result<()> {
        let served = rounds::get(self.db, self.round).await?.ok_or(store::Error::RowNotFound)?;
        let planned = Planned {
            commit: source.commit.clone(),
            tree: source.tree,
            plan,
            purpose: Purpose::Serving(self.round, kind),
            feeds_history: false,
            at_tip: false,
            ..*self.planned
        };
        let round = NewRound { project: served.project, subject: source.subject.clone(), planned };
        submit_in(self.db, &round).await.map(drop)
    }
}

/// The `wanted` cells, with any one cell in place of a deployment. The first round on the base
/// also runs all that is repeated, and the test reports that come cheap once a host has it.
fn base_cells<'a>(
    plan: &'a Plan,
    wanted: &HashSet<CellKey>,
    is_first: bool,
) -> Vec<(&'a str, &'a str)> {
    let hosts: HashSet<&str> = wanted.iter().map(|(_, host)| &**host).collect();
    let deployments = wanted.iter().filter(|(scenario, _)| scenario == DEPLOY);
    let mut deploying: HashSet<&str> = deployments.map(|(_, host)| &**host).collect();
    let is_wanted = |&(scenario, host): &(&str, &str)| {
        let placed = &plan.scenarios[scenario];
        let has_tests = placed.scenario.report.is_some() && placed.case.is_none();
        deploying.remove(host)
            || wanted.contains(&(scenario.into(), host.into()))
            || is_first && (plan.repeat.get() > 1 || has_tests && hosts.contains(host))
    };
    plan.cells().filter(is_wanted).collect()
}

fn borrowed((scenario, host): &CellKey) -> (&str, &str) {
    (scenario, host)
}
