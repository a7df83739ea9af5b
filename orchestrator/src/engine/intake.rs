//! Takes in evidence, and tells the runner how its chain goes on.

use muster_protocol::{
    DEPLOY, Outcome,
    evidence::{Ending, Evidence},
    wire::{Attempt, LONG_POLL, Next},
};
use tokio::time::Instant;

use super::{
    Coordinator, Credentials, Error, context,
    endings::{self, Moved},
    telemetry,
};
use crate::{
    model::{
        config::Scenario,
        grade::{Grade, Graded, GradingKind},
        measures,
    },
    store::{self, attempts, blobs, jobs, sick_hosts},
};

impl Coordinator {
    pub async fn submit_attempt(
        &self,
        credentials: &Credentials,
        attempt: &Attempt,
    ) -> Result<Next, Error> {
        let mut waiter = self.waiter(Some(&credentials.host));
        let deadline = Instant::now() + LONG_POLL;
        if let Some(Moved::Ended { is_last_of_host }) = self.receive(credentials, attempt).await? {
            if is_last_of_host {
                self.to_judge.notify_one();
            }
            return Ok(Next::Stop);
        }
        loop {
            match self.next_after(credentials, &attempt.scenario).await? {
                Next::Wait if waiter.wait(deadline).await => {}
                next => return Ok(next),
            }
        }
    }

    /// Stores the attempt. If it needs no grader, this moves its job on too.
    async fn receive(
        &self,
        credentials: &Credentials,
        attempt: &Attempt,
    ) -> Result<Option<Moved>, Error> {
        let Attempt { scenario, evidence, inline } = attempt;
        let mut tx = store::begin_by_index(self.pool()).await?;
        let job = credentials.lock_job(&mut tx).await?;
        let planned = self.planned(&mut tx, job.round).await?;

        let deploys = scenario == DEPLOY && planned.plan.hosts[&job.host].deploy.run.is_some();
        if !deploys && !planned.plan.steps(job.work()).any(|one| one.scenario.name == *scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        let is_awaited = job.leased && job.step.as_ref() == Some(scenario);
        if !is_awaited && attempts::is_graded(&mut tx, job.id, scenario).await?.is_some() {
            return Ok(None);
        }
        if !deploys && job.step.as_ref() != Some(scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        if let Some(digest) = blobs::missing(&mut tx, attempt.uploads()).await? {
            return Err(Error::MissingBlob(digest));
        }
        if let Some(text) = inline {
            blobs::insert_bytes(&mut tx, text.as_bytes()).await?;
        }
        if job.is_host_sick && job.leased && !deploys {
            // It got past its health check.
            sick_hosts::delete(&mut tx, &job.host).await?;
        }

        let kind = GradingKind::of(&planned.plan, scenario);
        let placed = planned.plan.scenarios.get(scenario);
        let graded = placed.and_then(|placed| bare_pass(&placed.scenario, evidence));
        let is_new =
            attempts::insert(&mut tx, &job, scenario, evidence, kind, graded.as_ref()).await?;
        if !is_new || graded.is_none() {
            tx.commit().await?;
            self.to_grade.notify_one();
            return Ok(None);
        }
        let moved = if job.leased && planned.plan.steps(job.work()).count() == 1 {
            endings::finish(&mut tx, &planned.plan, &job).await?
        } else {
            let context = context::load(&mut tx, &planned, &job).await?;
            endings::move_on(&mut tx, &context, &job).await?
        };
        tx.commit().await?;
        Ok(Some(moved))
    }

    async fn next_after(&self, credentials: &Credentials, scenario: &str) -> Result<Next, Error> {
        let mut db = self.db().await?;
        // The grade before the job: they change together, and the job must not be the older view.
        let is_graded = attempts::is_graded(&mut db, credentials.job, scenario).await?;
        let job = credentials.admit(jobs::get(&mut db, credentials.job).await?)?;
        if !job.leased {
            return Ok(Next::Stop);
        }
        if is_graded != Some(true) {
            return Ok(Next::Wait);
        }
        let planned = self.planned(&mut db, job.round).await?;
        let context = context::load(&mut db, &planned, &job).await?;
        let placed = job.step.as_ref().and_then(|step| planned.plan.scenarios.get(step));
        let Some(step) = placed.and_then(|placed| context.step(placed)) else {
            return Ok(Next::Stop);
        };
        Ok(Next::Step(Box::new(telemetry::with_traceparent(&job, step))))
    }
}

/// A command that succeeded and has no checks leaves nothing to grade.
fn bare_pass(scenario: &Scenario, evidence: &Evidence) -> Option<Graded> {
    let is_bare = scenario.run.is_some() && scenario.report.is_none() && scenario.checks.is_empty();
    (is_bare && evidence.log.is_none() && evidence.action.ending == Ending::Completed).then(|| {
        Graded {
            outcome: Outcome::Passed,
            grade: Grade { measures: measures::of_attempt(evidence, &[]), ..Grade::default() },
        }
    })
}
