//! The rounds that another needs before it can be judged: its controls, a proof, a replay.

use std::collections::HashSet;

use indexmap::IndexMap;
use muster_protocol::{DEPLOY, Outcome, RoundNumber};

use super::judging::{CellKey, Observations, Wanted, results};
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

/// A round may have only so many controls, and most are kept for when all hosts have reported.
const MAX_EARLY_ROUNDS: usize = 8;

/// Those of one round whose idle hosts have nothing of its own left to run.
pub(super) struct SubRounds<'a> {
    pub round: RoundNumber,
    pub planned: &'a Planned,
    pub busy: &'a [String],
}

impl SubRounds<'_> {
    /// Those that should be queued now.
    pub async fn wanted(
        &self,
        db: &mut Db,
        observations: &mut Observations<'_>,
        wanted: Wanted,
    ) -> store::Result<Vec<NewRound>> {
        let done = rounds::sub_rounds(db, self.round).await?;
        let is_regrade = self.planned.purpose.regrade_of().is_some();
        let drafts = match &self.planned.plan.change {
            _ if done.len() >= MAX_EARLY_ROUNDS && !self.busy.is_empty() => Vec::new(),
            None => self.last_good(db, observations, wanted).await?,
            Some(_) if is_regrade => Vec::new(),
            Some(change) => self.of_change(db, change, &done, observations, &wanted).await?,
        };
        let served = rounds::get(db, self.round).await?.ok_or(store::Error::RowNotFound)?;
        let round = |(kind, Source { commit, subject, tree }, plan): Draft| {
            let purpose = Purpose::Serving(self.round, kind);
            let planned = Planned {
                commit,
                tree,
                plan,
                purpose,
                feeds_history: false,
                at_tip: false,
                ..*self.planned
            };
            NewRound { project: served.project.clone(), subject, parent: None, planned }
        };
        Ok(drafts.into_iter().map(round).collect())
    }

    /// The controls of a round of the branch.
    async fn last_good(
        &self,
        db: &mut Db,
        observations: &mut Observations<'_>,
        mut wanted: Wanted,
    ) -> store::Result<Vec<Draft>> {
        loop {
            let mut by_commit: IndexMap<&str, (RoundNumber, Vec<_>)> = IndexMap::new();
            for ((scenario, host), good) in &wanted.controls {
                let Some(good) = good else { continue };
                let (_, cells) = by_commit.entry(&good.commit).or_insert((good.round, Vec::new()));
                cells.push((&**scenario, &**host));
            }
            let mut drafts = Vec::new();
            for (good, cells) in by_commit.values() {
                match source_of(db, *good).await? {
                    Some(source) => {
                        let plan = self.planned.plan.for_control(cells.iter().copied());
                        drafts.push((SubRound::Control, source, plan));
                    }
                    None => observations.note_pruned(*good),
                }
            }
            if !drafts.is_empty() || by_commit.is_empty() {
                return Ok(drafts);
            }
            wanted = observations.wanted(self.busy);
        }
    }

    /// The base comes last, since the proof may add to what is asked of it.
    async fn of_change(
        &self,
        db: &mut Db,
        change: &Change,
        done: &[(SubRound, RoundNumber)],
        observations: &Observations<'_>,
        wanted: &Wanted,
    ) -> store::Result<Vec<Draft>> {
        let plan = &self.planned.plan;
        // A proof and a repeated base are each one round of all the hosts.
        let is_early = !self.busy.is_empty();
        if is_early && (change.proof.is_some() || plan.repeat.get() > 1) {
            return Ok(Vec::new());
        }
        let round_for = |wanted| done.iter().find(|(kind, _)| *kind == wanted).map(|it| it.1);
        let proof =
            change.proof.iter().map(|it| (SubRound::Proof, it.source.clone(), plan.for_proof()));
        let replay = change.replay.iter().filter(|_| !is_early);
        let replay = replay.map(|it| (SubRound::Replay, it.source.clone(), plan.for_replay(it)));
        let drafts =
            Vec::from_iter(proof.chain(replay).filter(|(kind, ..)| round_for(*kind).is_none()));
        if !drafts.is_empty() {
            return Ok(drafts);
        }

        let mut cells: HashSet<CellKey> = wanted.controls.iter().map(|it| it.0.clone()).collect();
        let is_first = round_for(SubRound::Base).is_none();
        if let Some(proof) = round_for(SubRound::Proof).filter(|_| is_first) {
            let known = results::of_base(db, self.round, plan, change).await?;
            let grafted = results::of_round(db, proof, plan).await?.into_iter();
            let failed = grafted.filter(|(_, result)| result.outcome == Outcome::Failed);
            cells.extend(failed.map(|(cell, _)| cell).filter(|cell| !known.contains_key(cell)));
        }
        let control = if is_first && plan.repeat.get() > 1 {
            let mut control = plan.for_control(plan.cells());
            control.repeat = plan.repeat;
            control
        } else if cells.is_empty() {
            return Ok(Vec::new());
        } else {
            plan.for_control(base_cells(plan, &cells, observations))
        };
        Ok(vec![(SubRound::Base, change.base.clone(), control)])
    }
}

type Draft = (SubRound, Source, Plan);

/// None if its tree has been pruned.
async fn source_of(db: &mut Db, round: RoundNumber) -> store::Result<Option<Source>> {
    let Some(round) = rounds::get(db, round).await? else { return Ok(None) };
    let tree = rounds::tree_of(db, &round.commit).await?;
    Ok(tree.map(|tree| Source { commit: round.commit, subject: round.subject, tree }))
}

/// The `wanted` cells, with any one cell in place of a deployment, and with the test reports that
/// come cheap once a host has the base.
fn base_cells<'a>(
    plan: &'a Plan,
    wanted: &HashSet<CellKey>,
    observations: &Observations<'_>,
) -> Vec<(&'a str, &'a str)> {
    let hosts: HashSet<&str> = wanted.iter().map(|(_, host)| &**host).collect();
    let deployments = wanted.iter().filter(|(scenario, _)| scenario == DEPLOY);
    let mut deploying: HashSet<&str> = deployments.map(|(_, host)| &**host).collect();
    let is_wanted = |&(scenario, host): &(&str, &str)| {
        let (placed, cell) = (&plan.scenarios[scenario], (scenario.into(), host.into()));
        let has_tests = placed.scenario.report.is_some() && placed.case.is_none();
        deploying.remove(host)
            || wanted.contains(&cell)
            || has_tests && hosts.contains(host) && !observations.has_control(&cell)
    };
    plan.cells().filter(is_wanted).collect()
}
