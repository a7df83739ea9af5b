//! Hands jobs to runners, and keeps their leases alive.

use muster_protocol::{
    RoundNumber,
    job::{self, Lease},
    wire::{Claim, Heartbeat, LONG_POLL},
};
use tokio::time::Instant;

use super::{Coordinator, Credentials, Error, context, endings};
use crate::{
    config::Deploy,
    store::{
        self, hosts, jobs,
        queue::{self, Runner},
        rounds,
    },
    telemetry,
};

impl Coordinator {
    /// Waits a while for a job that the host can start.
    pub async fn claim(
        &self,
        runner: &Runner,
        token: &str,
        claim: Claim,
    ) -> store::Result<Option<job::Job>> {
        let deadline = Instant::now() + LONG_POLL;
        let mut waiter = self.waiter(Some(&runner.host));
        loop {
            let job = self.claim_now(runner, claim).await?;
            if job.is_some() || !waiter.wait(deadline).await {
                return Ok(job);
            }
            // It may have been revoked during the wait.
            if self.runner_with_token(token).await?.is_none() {
                return Ok(None);
            }
        }
    }

    async fn claim_now(&self, runner: &Runner, claim: Claim) -> store::Result<Option<job::Job>> {
        loop {
            let mut tx = self.begin().await?;
            hosts::touch(&mut tx, &runner.host).await?;
            let Some(id) = queue::next_for(
                &mut tx,
                runner,
                claim.id,
                self.horizon.unwrap_or(RoundNumber::MAX),
            )
            .await?
            else {
                return tx.commit().await.map(|()| None);
            };
            let job = jobs::lock(&mut tx, id).await?.ok_or(store::Error::RowNotFound)?;
            if job.token.is_some() && !job.leased {
                // This claim's earlier job ended a moment ago.
                continue;
            }
            let planned = self.planned(&mut tx, job.round).await?;
            let mut context = context::load(&mut tx, &planned, &job).await?;
            // A control gets the commit of its own round, and everything else from this one.
            let source_round = job.control_of.map_or(job.round, RoundNumber);
            let source = self.planned(&mut tx, source_round).await?;
            context.commit = &source.commit;

            let first_step = match job.control_of {
                Some(_) => Some(context.control_step()),
                None => context.next_scenario().and_then(|placed| context.step(placed)),
            };
            let Some(first_step) = first_step else {
                // All of the chain is blocked, so the host need not hear of it.
                endings::finish(&mut tx, &planned.plan, &job).await?;
                tx.commit().await?;
                self.judge_ready_rounds().await?;
                continue;
            };
            let token = jobs::lease(&mut tx, id, claim.id, &first_step.scenario).await?;
            telemetry::trace(&mut tx, job.round).await?;
            let first_step = telemetry::with_traceparent(&mut tx, &job, first_step).await?;
            tx.commit().await?;
            // Not in the claim's transaction, where it would lock the round after the job.
            rounds::mark_running(&mut *self.db().await?, job.round).await?;

            let settings = &planned.plan.hosts[&job.host];
            return Ok(Some(job::Job {
                lease: Lease { job: id, token, period: settings.lease },
                round: source_round,
                commit: source.commit.clone(),
                tree: source.tree,
                slots: settings.slots.get(),
                min_free_disk: settings.min_free_disk.0,
                deploy: settings.deploy.run.clone().map(|run| job::Deploy {
                    run,
                    verify: settings.deploy.verify.clone(),
                    teardown: settings.deploy.teardown.clone(),
                    again: planned.plan.redeploy,
                    timeout: settings.deploy.timeout.unwrap_or(Deploy::DEFAULT_TIMEOUT),
                }),
                lock: (settings.lock_file.clone())
                    .map(|file| job::Lock { file, max_wait: settings.max_wait() }),
                activate: settings.activate.clone(),
                health: settings.health.clone(),
                workspace: context.agent().and_then(|agent| agent.workspace()).cloned(),
                workspace_from: planned
                    .plan
                    .scenarios
                    .get(&job.chain)
                    .and_then(|root| root.scenario.workspace_from.clone()),
                secrets: telemetry::with_secrets(&planned.plan.secrets),
                withheld: planned
                    .plan
                    .withheld
                    .iter()
                    .filter(|_| settings.local)
                    .cloned()
                    .collect(),
                first_step,
            }));
        }
    }

    /// Answers late on purpose, so that the runner hears of a cancellation at once.
    pub async fn heartbeat(&self, credentials: &Credentials) -> Result<Heartbeat, Error> {
        let mut waiter = self.waiter(Some(&credentials.host));
        let job = self.job(credentials).await?;
        let (mut leased, period) = {
            let mut db = self.db().await?;
            hosts::touch(&mut db, &job.runner).await?;
            let period = self.planned(&mut db, job.round).await?.plan.hosts[&job.host].lease;
            (jobs::renew(&mut db, job.id).await?, period)
        };

        let deadline = Instant::now() + LONG_POLL.min(period / 4);
        while leased && waiter.wait(deadline).await {
            leased = self.job(credentials).await?.leased;
        }
        Ok(Heartbeat { leased })
    }
}
