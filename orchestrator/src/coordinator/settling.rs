//! What follows when a round has nothing left to run: more evidence, or its verdict.

use std::sync::Arc;

use indexmap::IndexMap;
use muster_protocol::{RoundNumber, RoundState, Verdict};

use super::{Coordinator, submit_in};
use crate::{
    comparison::Candidate,
    judging::{Judged, Observations},
    plan::{Plan, Work, change::Source},
    store::{
        self, Db, comparisons, judgements, memories, notices, reruns,
        rounds::{self, NewRound, Planned, Purpose},
        wakes::{self, Wake},
    },
};

impl Coordinator {
    /// A round that is slow or fails to be judged must not hold up the runner that ended a job.
    pub(super) fn start_judging(self: &Arc<Self>) {
        let this = Arc::clone(self);
        self.spawn(async move {
            let _permit = this.judges.acquire().await;
            if let Err(error) = this.judge_ready_rounds().await {
                tracing::warn!("a round could not be judged yet: {error}");
            }
        });
    }

    /// Call this after a commit, not before: two jobs that end together must not each see the
    /// other still open.
    pub(super) async fn judge_ready_rounds(&self) -> store::Result<()> {
        let ready = rounds::ready_to_judge(&mut *self.db().await?).await?;
        let mut judged = Ok(());
        for round in ready {
            // One that cannot be judged must not hold up those after it.
            judged = judged.and(self.judge_if_ready(round).await);
        }
        judged
    }

    async fn judge_if_ready(&self, round: RoundNumber) -> store::Result<()> {
        let mut tx = self.begin().await?;
        // Another coordinator may have queued its reruns while this one waited for the lock.
        if rounds::lock_open(&mut tx, round).await?
            && rounds::ready_to_judge(&mut tx).await?.contains(&round)
        {
            self.settle(&mut tx, round).await?;
            wakes::send(&mut tx, &Wake::All).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn settle(&self, db: &mut Db, round: RoundNumber) -> store::Result<()> {
        let planned = self.planned(db, round).await?;
        memories::lock(db).await?;
        let observations = Observations::load(db, round, &planned).await?.with_history(db).await?;

        let controls = observations.controls_wanted();
        for (host, good) in &controls {
            reruns::insert_control(db, round, host, *good).await?;
        }
        let so_far = observations.judge(RoundState::Running);
        for (work, scenarios) in wave(&planned.plan, &so_far) {
            reruns::insert(db, round, work, &scenarios).await?;
        }
        if !controls.is_empty() || !so_far.reruns.is_empty() {
            return Ok(());
        }

        let mut judged = observations.judge(RoundState::Finished);
        if let Some(change) = &planned.plan.change {
            // A regrade makes do with the errands that were run for the original.
            let original = planned.purpose.regrade_of();
            let (plan, observations) = (&planned.plan, &observations);
            let candidate = Candidate {
                round: original.unwrap_or(round),
                plan,
                change,
                observations,
                judged: &judged,
            };
            if original.is_none() && send_on_errands(db, &candidate, &planned).await? {
                return Ok(());
            }
            let comparison = candidate.compare(db).await?;
            if judged.verdict == Some(Verdict::Qualified) && comparison.doubt().is_some() {
                judged.verdict = Some(Verdict::Inconclusive);
            }
            comparisons::insert(db, round, &comparison).await?;
        }
        judgements::insert(db, round, &judged).await?;
        if planned.feeds_history {
            memories::insert(db, round, planned.depth, &judged.memories).await?;
        }
        rounds::end(db, round, RoundState::Finished, judged.verdict).await?;
        if planned.plan.webhook.is_some() {
            notices::insert_if_changed(db, round).await?;
        }
        if let Some(verdict) = judged.verdict {
            tracing::info!("round {round} on {}: {verdict}", planned.commit.short());
        }
        Ok(())
    }
}

/// Queues the rounds that a change's round must wait for, and says whether there are any.
async fn send_on_errands(
    db: &mut Db,
    candidate: &Candidate<'_>,
    served: &Planned,
) -> store::Result<bool> {
    let errands = candidate.errands(db).await?;
    let has_any = !errands.is_empty();
    let project = rounds::get(db, candidate.round).await?.ok_or(store::Error::RowNotFound)?.project;
    for (errand, Source { commit, subject, tree }, plan) in errands {
        let purpose = Purpose::Serving(candidate.round, errand);
        let planned = Planned { commit: commit.clone(), tree: *tree, plan, purpose, ..*served };
        submit_in(db, &NewRound { project: project.clone(), subject: subject.clone(), planned })
            .await?;
    }
    Ok(has_any)
}

/// The cells to run again, as one job for each chain and host.
fn wave<'a>(plan: &'a Plan, judged: &'a Judged) -> IndexMap<Work<'a>, Vec<&'a str>> {
    let mut jobs: IndexMap<Work, Vec<&str>> = IndexMap::new();
    for cell in judged.reruns.iter().map(|&index| &judged.cells[index]) {
        let work = Work { chain: &plan.scenarios[&cell.scenario].chain, host: &cell.host };
        jobs.entry(work).or_default().push(&cell.scenario);
    }
    jobs
}
