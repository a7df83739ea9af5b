//! Takes in evidence, and tells the runner how its chain goes on.

use std::{sync::Arc, time::Duration};

use muster_protocol::{
    AttemptId, DEPLOY,
    wire::{Attempt, LONG_POLL, Next},
};
use tokio::time::{sleep, timeout};

use super::{Coordinator, Credentials, Error, context, grades::Fate, telemetry};
use crate::{
    model::config::Scenario,
    store::{
        self,
        attempts::{self, Received},
        blobs, jobs, sick_hosts,
    },
};

/// Keeps a runner from spinning while another coordinator grades its evidence.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(250);

/// How far the transaction that stored an attempt took it.
enum Intake {
    Graded(Fate),
    Ungraded(AttemptId),
}

impl Coordinator {
    pub async fn submit_attempt(
        self: &Arc<Self>,
        credentials: &Credentials,
        attempt: &Attempt,
    ) -> Result<Next, Error> {
        let fate = match self.receive(credentials, attempt).await? {
            Intake::Graded(fate) => {
                if let Fate::Finished { may_end_round: true } = fate {
                    self.start_judging();
                }
                fate
            }
            // A task of its own, so that a runner which hangs up does not cut the grading short.
            Intake::Ungraded(id) => match timeout(LONG_POLL, self.start_grading(id)).await {
                Ok(Ok(Some(fate))) => fate,
                _ => Fate::Unknown,
            },
        };
        if let Fate::Finished { .. } = fate {
            return Ok(Next::Stop);
        }
        let next = self.next_after(credentials, &attempt.scenario).await?;
        if next == Next::Wait {
            sleep(ASK_AGAIN_AFTER).await;
        }
        Ok(next)
    }

    async fn receive(&self, credentials: &Credentials, attempt: &Attempt) -> Result<Intake, Error> {
        let Attempt { scenario, evidence, enclosed } = attempt;
        let mut tx = store::begin_brief(&self.pool).await?;
        let job = credentials.lock_job(&mut tx).await?;
        let planned = self.planned(&mut tx, job.round).await?;

        let deploys = scenario == DEPLOY && planned.plan.hosts[&job.host].deploy.run.is_some();
        if !deploys && !planned.plan.steps(job.work()).any(|one| one.scenario.name == *scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        if let Some(Received { id, graded }) = attempts::received(&mut tx, job.id, scenario).await?
        {
            return Ok(if graded { Intake::Graded(Fate::Unknown) } else { Intake::Ungraded(id) });
        }
        if !deploys && job.step.as_ref() != Some(scenario) {
            return Err(Error::UnexpectedScenario(scenario.clone()));
        }
        if let Some(digest) = blobs::missing(&mut tx, attempt.uploads()).await? {
            return Err(Error::MissingBlob(digest));
        }
        if let Some(text) = enclosed {
            blobs::insert_bytes(&mut tx, text.as_bytes()).await?;
        }
        if !deploys && job.leased {
            // It got past its health check.
            sick_hosts::delete(&mut tx, &job.host).await?;
        }
        let intake = match planned.plan.scenarios.get(scenario) {
            Some(placed) if is_quick_to_grade(&placed.scenario) => Intake::Graded(
                self.grade_on_arrival(&mut tx, &planned, &job, scenario, evidence).await?,
            ),
            _ => Intake::Ungraded(attempts::insert(&mut tx, &job, scenario, evidence, None).await?),
        };
        tx.commit().await?;
        Ok(intake)
    }

    async fn next_after(&self, credentials: &Credentials, scenario: &str) -> Result<Next, Error> {
        let mut db = self.db().await?;
        // The grade before the job: they change together, and the job must not be the older view.
        let received = attempts::received(&mut db, credentials.job, scenario).await?;
        let job = credentials.admit(jobs::get(&mut db, credentials.job).await?)?;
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
        Ok(Next::Step(Box::new(telemetry::with_traceparent(&job, step))))
    }
}

/// With only an exit status to look at, a transaction of its own would cost more than the grade.
/// Any other grading would keep the job locked, and its heartbeats waiting, for too long.
fn is_quick_to_grade(scenario: &Scenario) -> bool {
    scenario.run.is_some() && scenario.report.is_none() && scenario.checks.is_empty()
}
