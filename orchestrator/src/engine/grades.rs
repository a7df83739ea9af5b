//! Has attempts graded, and moves their jobs on.

use std::sync::Arc;

use muster_protocol::{AttemptId, DEPLOY, Outcome, evidence::Evidence, wire::Fault};
use tokio::task::JoinHandle;

use super::{Coordinator, context, endings, grading::Grader};
use crate::{
    model::{config::Agent, grade::Graded, plan::JobContext, round::Planned},
    store::{
        self, Db,
        attempts::{self, Ungraded},
        hosts,
        jobs::{self, Job},
        leases, rounds,
    },
};

/// What a grading did to its job.
pub(super) enum Fate {
    Finished {
        may_end_round: bool,
    },
    /// Only the database can tell.
    Unknown,
}

impl Coordinator {
    /// If the grading fails the attempt stays ungraded, and the sweeper comes back to it.
    pub(super) fn start_grading(self: &Arc<Self>, id: AttemptId) -> JoinHandle<Option<Fate>> {
        let this = Arc::clone(self);
        self.spawn(async move {
            let _permit = this.graders.acquire().await;
            this.claim_and_grade(id).await.unwrap_or_else(|error| {
                tracing::warn!("an attempt could not be graded yet: {error}");
                Fate::Unknown
            })
        })
    }

    async fn claim_and_grade(&self, id: AttemptId) -> store::Result<Fate> {
        let mut tx = store::begin_by_index(&self.pool).await?;
        let Some(attempt) = attempts::claim_ungraded(&mut tx, id).await? else {
            return Ok(Fate::Unknown);
        };
        // Not locked, which would hold up its heartbeats for as long as a browser check takes.
        let job = jobs::get(&mut tx, attempt.job).await?.ok_or(store::Error::RowNotFound)?;
        let planned = self.planned(&mut tx, attempt.round).await?;
        let mut context = context::load(&mut tx, &planned, &job).await?;
        let Ungraded { scenario, evidence, .. } = &attempt;
        let graded = self.grade(&mut tx, &mut context, scenario, evidence, Some(id)).await?;
        attempts::set_grade(&mut tx, id, &graded).await?;

        let fate = if !attempt.counted {
            Fate::Unknown
        } else if scenario == DEPLOY && job.control_of.is_none() {
            withdraw_if_undeployed(&mut tx, &context, &attempt, &graded).await?;
            Fate::Unknown
        } else {
            let locked = jobs::lock(&mut tx, job.id).await?.ok_or(store::Error::RowNotFound)?;
            move_on(&mut tx, &context, &locked).await?
        };
        tx.commit().await?;
        self.judge_ready_rounds().await.map(|()| fate)
    }

    /// Stores a step's attempt with its grade. The transaction must have locked the job.
    pub(super) async fn grade_on_arrival(
        &self,
        tx: &mut Db,
        planned: &Planned,
        job: &Job,
        scenario: &str,
        evidence: &Evidence,
    ) -> store::Result<Fate> {
        let mut context = context::load(tx, planned, job).await?;
        let graded = self.grade(tx, &mut context, scenario, evidence, None).await?;
        attempts::insert(tx, job, scenario, evidence, Some(&graded)).await?;
        move_on(tx, &context, job).await
    }

    /// Notes the outcome in `context` too.
    async fn grade(
        &self,
        db: &mut Db,
        context: &mut JobContext<'_>,
        scenario: &str,
        evidence: &Evidence,
        attempt: Option<AttemptId>,
    ) -> store::Result<Graded> {
        let placed = context.plan.scenarios.get(scenario);
        let grader = Grader {
            db,
            inspector: &self.inspector,
            plan: context.plan,
            attempt,
            evidence,
            prompts: placed.map_or(0, |placed| context.prompts_through(placed)),
            is_model_agent: placed.is_some_and(|placed| placed.scenario.prompt.is_some())
                && context.agent().is_some_and(Agent::is_model),
            variables: context.variables(scenario),
        };
        let graded = grader.grade(placed.map(|placed| &placed.scenario)).await?;
        context.note(scenario, graded.outcome);
        Ok(graded)
    }
}

/// Moves the locked job past its latest attempt, in the transaction that stores the grade.
async fn move_on(db: &mut Db, context: &JobContext<'_>, job: &Job) -> store::Result<Fate> {
    if !job.leased {
        return Ok(Fate::Unknown);
    }
    match context.next_scenario().filter(|_| job.control_of.is_none()) {
        Some(next) => {
            leases::advance(db, job.id, &next.scenario.name).await.map(|()| Fate::Unknown)
        }
        None => {
            let has_queued = endings::finish(db, context.plan, job).await?;
            Ok(Fate::Finished { may_end_round: !has_queued })
        }
    }
}

/// A host on which the commit could not be deployed leaves the round, with all of its variants.
async fn withdraw_if_undeployed(
    db: &mut Db,
    JobContext { plan, round, work, .. }: &JobContext<'_>,
    deployment: &Ungraded,
    graded: &Graded,
) -> store::Result<()> {
    if graded.outcome == Outcome::Passed || !rounds::lock_open(db, *round).await? {
        return Ok(());
    }
    let reason = graded.grade.reason.clone().filter(|_| graded.outcome == Outcome::Error);
    let fault = reason.map(|reason| Fault { reason, output: deployment.evidence.action.output });
    for host in plan.siblings(work.host) {
        if let Some(fault) = &fault {
            hosts::insert_fault(db, *round, host, fault).await?;
        }
        endings::withdraw_host(db, *round, host).await?;
    }
    Ok(())
}
