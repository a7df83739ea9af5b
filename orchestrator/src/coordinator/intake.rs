//! Takes in evidence, has it graded, and tells the runner how its chain goes on.

use std::{sync::Arc, time::Duration};

use muster_protocol::{
    AttemptId, DEPLOY, Outcome,
    wire::{Attempt, Fault, LONG_POLL, Next},
};
use tokio::time::{sleep, timeout};

use super::{Coordinator, Credentials, Error, authorised, context, endings};
use crate::{
    config::Agent,
    grading::{Graded, Grader},
    store::{
        self, Db,
        attempts::{self, Received, Ungraded},
        blobs, hosts, jobs, rounds,
        rounds::Planned,
        sicknesses, traces,
    },
    telemetry,
};

/// Keeps a runner from spinning while another coordinator grades its evidence.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(250);

impl Coordinator {
    pub async fn submit_attempt(
        self: &Arc<Self>,
        credentials: &Credentials,
        attempt: &Attempt,
    ) -> Result<Next, Error> {
        let received = self.receive(credentials, attempt).await?;
        if !received.graded {
            // A task of its own, so that a runner which hangs up does not cut the grading short.
            timeout(LONG_POLL, self.start_grading(received.id)).await.ok();
        }
        let next = self.next_after(credentials, &attempt.scenario).await?;
        if next == Next::Wait {
            sleep(ASK_AGAIN_AFTER).await;
        }
        Ok(next)
    }

    async fn receive(
        &self,
        credentials: &Credentials,
        attempt: &Attempt,
    ) -> Result<Received, Error> {
        let Attempt { scenario, evidence } = attempt;
        let mut tx = self.begin().await?;
        let job = authorised(&mut tx, credentials).await?;
        let planned = self.planned(&mut tx, job.round).await?;

        let deploys = scenario == DEPLOY && planned.plan.hosts[&job.host].deploy.run.is_some();
        if !deploys && !planned.plan.steps(job.work()).any(|one| one.scenario.name == *scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        if let Some(earlier) = attempts::received(&mut tx, job.id, scenario).await? {
            return Ok(earlier);
        }
        if !deploys && job.step.as_ref() != Some(scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        if let Some(digest) = blobs::missing(&mut tx, evidence.blobs()).await? {
            return Err(Error::MissingBlob(digest));
        }
        if !deploys && job.leased {
            // It got past its health check.
            sicknesses::delete(&mut tx, &job.host).await?;
        }
        let received = attempts::insert(&mut tx, &job, scenario, evidence).await?;
        tx.commit().await?;
        Ok(received)
    }

    async fn next_after(&self, credentials: &Credentials, scenario: &str) -> Result<Next, Error> {
        let mut db = self.db().await?;
        // The grade before the job: they change together, and the job must not be the older view.
        let received = attempts::received(&mut db, credentials.job, scenario).await?;
        let job = authorised(&mut db, credentials).await?;
        if !job.leased {
            return Ok(Next::Stop);
        }
        if !received.is_some_and(|received| received.graded) {
            return Ok(Next::Wait);
        }
        let planned = self.planned(&mut db, job.round).await?;
        let context = context::load(&mut db, &planned, &job).await?;
        let placed = job.step.as_ref().and_then(|step| planned.plan.scenarios.get(step));
        let Some(step) = placed.and_then(|placed| context.step(placed)) else {
            return Ok(Next::Stop);
        };
        Ok(Next::Step(Box::new(telemetry::with_traceparent(&mut db, &job, step).await?)))
    }

    /// If the grading fails the attempt stays ungraded, and the sweeper comes back to it.
    pub(super) fn start_grading(self: &Arc<Self>, id: AttemptId) -> impl Future + use<> {
        let this = Arc::clone(self);
        self.spawn(async move {
            let Ok(_permit) = this.graders.acquire().await else { return };
            if let Err(error) = this.grade(id).await {
                tracing::warn!("an attempt could not be graded yet: {error}");
            }
        })
    }

    async fn grade(&self, id: AttemptId) -> store::Result<()> {
        let mut tx = self.begin().await?;
        let Some(attempt) = attempts::claim_ungraded(&mut tx, id).await? else { return Ok(()) };
        let planned = self.planned(&mut tx, attempt.round).await?;
        // Through another connection, so that the job is not locked against its heartbeats for
        // as long as a browser check takes.
        let job = jobs::lock(&mut *self.db().await?, attempt.job).await?;
        let job = job.ok_or(store::Error::RowNotFound)?;

        let context = context::load(&mut tx, &planned, &job).await?;
        let placed = planned.plan.scenarios.get(&attempt.scenario);
        let grader = Grader {
            db: &mut tx,
            inspector: &self.inspector,
            plan: &planned.plan,
            attempt: id,
            evidence: &attempt.evidence,
            prompts: placed.map_or(0, |placed| context.prompts_through(placed)),
            is_model_agent: placed.is_some_and(|placed| placed.scenario.prompt.is_some())
                && context.agent().is_some_and(Agent::is_model),
            variables: context.variables(&attempt.scenario),
        };
        let graded = grader.grade(placed.map(|placed| &placed.scenario)).await?;
        attempts::set_grade(&mut tx, id, &graded).await?;
        traces::note_graded(&mut tx, id).await?;

        if attempt.counted && job.control_of.is_some() {
            if jobs::lock(&mut tx, job.id).await?.is_some_and(|job| job.leased) {
                endings::finish(&mut tx, &planned.plan, &job).await?;
            }
        } else if attempt.counted {
            move_on(&mut tx, &planned, &attempt, &graded).await?;
        }
        tx.commit().await?;
        self.judge_ready_rounds().await
    }
}

/// Moves the job past the attempt, in the transaction that stores its grade.
async fn move_on(
    db: &mut Db,
    planned: &Planned,
    attempt: &Ungraded,
    graded: &Graded,
) -> store::Result<()> {
    let is_deployment = attempt.scenario == DEPLOY;
    if is_deployment
        && (graded.outcome == Outcome::Passed || !rounds::lock_open(db, attempt.round).await?)
    {
        return Ok(());
    }
    let job = jobs::lock(db, attempt.job).await?.ok_or(store::Error::RowNotFound)?;
    if is_deployment {
        let reason = graded.grade.reason.clone().filter(|_| graded.outcome == Outcome::Error);
        let fault = reason.map(|reason| Fault { reason, output: attempt.evidence.action.output });
        for host in planned.plan.siblings(&job.host) {
            if let Some(fault) = &fault {
                hosts::insert_fault(db, job.round, host, fault).await?;
            }
            endings::withdraw_host(db, job.round, host).await?;
        }
        return Ok(());
    }
    if !job.leased {
        return Ok(());
    }
    match context::load(db, planned, &job).await?.next_scenario() {
        Some(next) => jobs::advance(db, job.id, &next.scenario.name).await,
        None => endings::finish(db, &planned.plan, &job).await,
    }
}
