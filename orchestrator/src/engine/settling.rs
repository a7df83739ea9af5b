//! What follows when a round has nothing left to run: more evidence, or its verdict.

use std::sync::Arc;

use muster_protocol::{RoundNumber, RoundState, Verdict};

use super::{
    Coordinator,
    comparison::Candidate,
    judging::{Observations, Wanted},
    sub_rounds::SubRounds,
};
use crate::{
    model::{judged::Judged, plan::Plan, round::Planned},
    store::{
        self, Db, comparisons, histories, judgements, notices, reruns, rounds,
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
        histories::lock(db).await?;
        if self.extend_control(db, round, &planned).await? {
            return Ok(());
        }
        let mut observations =
            Observations::load(db, round, &planned).await?.with_history(db).await?;
        let wanted = observations.wanted();
        if run_again(db, round, &planned.plan, &observations, &wanted).await? {
            return Ok(());
        }

        let mut sub_rounds = SubRounds { db: &mut *db, round, planned: &planned };
        let (judged, comparison) = match &planned.plan.change {
            None => {
                if sub_rounds.control_last_good(&mut observations, wanted).await? {
                    return Ok(());
                }
                (observations.judge(RoundState::Finished), None)
            }
            Some(change) => {
                let Some(base) = sub_rounds.serve_change(change, &wanted).await? else {
                    return Ok(());
                };
                let mut judged = observations.judge(RoundState::Finished);
                let candidate = Candidate {
                    // A regrade makes do with the sub_rounds that were run for the original.
                    round: planned.purpose.regrade_of().unwrap_or(round),
                    plan: &planned.plan,
                    change,
                    base: &base,
                    observations: &observations,
                    judged: &judged,
                };
                let comparison = candidate.compare(db).await?;
                if judged.verdict == Some(Verdict::Qualified) && comparison.doubt().is_some() {
                    judged.verdict = Some(Verdict::Inconclusive);
                }
                (judged, Some(comparison))
            }
        };
        if let Some(comparison) = comparison {
            comparisons::insert(db, round, &comparison).await?;
        }
        finish(db, round, &planned, &judged).await
    }

    /// A round of controls goes on for as long as the round that it serves wants more of them,
    /// since its hosts have that commit now. Says whether it does.
    async fn extend_control(
        &self,
        db: &mut Db,
        round: RoundNumber,
        Planned { plan, commit, purpose, .. }: &Planned,
    ) -> store::Result<bool> {
        let Some(served) = purpose.controls() else { return Ok(false) };
        let planned = self.planned(db, served).await?;
        let observations = Observations::load(db, served, &planned).await?.with_history(db).await?;
        let Wanted { mut controls, .. } = observations.wanted();
        controls.retain(|((scenario, host), good)| {
            good.as_ref().is_none_or(|good| good.commit == commit.short())
                && plan.scenarios.get(scenario).is_some_and(|placed| placed.runs_on(host))
        });
        reruns::insert(db, round, plan, controls.iter().map(|(cell, _)| cell)).await?;
        Ok(!controls.is_empty())
    }
}

/// Queues what the round wants of its own commit, and says whether there is anything.
async fn run_again(
    db: &mut Db,
    round: RoundNumber,
    plan: &Plan,
    observations: &Observations<'_>,
    Wanted { reruns, retries, .. }: &Wanted,
) -> store::Result<bool> {
    let deployments = observations.deployments_wanted();
    for (host, good) in &deployments {
        reruns::insert_control(db, round, host, *good).await?;
    }
    for host in retries {
        reruns::retry_host(db, round, host).await?;
    }
    reruns::insert(db, round, plan, reruns).await?;
    Ok(!(deployments.is_empty() && retries.is_empty() && reruns.is_empty()))
}

async fn finish(
    db: &mut Db,
    round: RoundNumber,
    planned: &Planned,
    judged: &Judged,
) -> store::Result<()> {
    judgements::insert(db, round, judged).await?;
    if planned.feeds_history {
        histories::insert(db, round, planned.depth, &judged.memories).await?;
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
