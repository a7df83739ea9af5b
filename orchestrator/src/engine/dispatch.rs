//! A runner's wait for a job, and the heartbeats that keep its lease alive.

use std::time::Duration;

use muster_protocol::{
    Digest,
    job::Job,
    wire::{Claim, Heartbeat, LONG_POLL},
};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{
    Coordinator, Credentials, Error,
    offers::{Claimant, Offer},
};
use crate::store::{self, hosts, leases, queue::Runner};

/// A host is locked for about as long as a commit takes.
const LOCK_PAUSE: Duration = Duration::from_millis(10);

impl Coordinator {
    /// Waits a while for jobs that the host can start.
    pub async fn claim(
        &self,
        runner: Runner,
        token: &str,
        claim: Claim,
    ) -> store::Result<Vec<Job>> {
        let deadline = Instant::now() + LONG_POLL;
        let mut waiter = self.waiter(Some(&runner.host));
        let hung_up = CancellationToken::new();
        let _on_drop = hung_up.clone().drop_guard();
        let claimant = Claimant { runner, token: Digest::of(token), claim, hung_up };
        while Instant::now() < deadline {
            match self.offer_to(&claimant).await? {
                Offer::Jobs(jobs) => return Ok(jobs),
                Offer::Revoked => break,
                Offer::Nothing => _ = waiter.wait(deadline).await,
                Offer::HostLocked => sleep(LOCK_PAUSE).await,
                Offer::ChainBlocked => self.to_judge.notify_one(),
            }
        }
        Ok(Vec::new())
    }

    /// Answers late on purpose, so that the runner hears of a cancellation at once.
    pub async fn heartbeat(&self, credentials: &Credentials) -> Result<Heartbeat, Error> {
        let mut waiter = self.waiter(Some(&credentials.host));
        let job = self.job(credentials).await?;
        let (mut leased, period) = {
            let mut db = self.db().await?;
            hosts::touch(&mut db, &[&job.runner]).await?;
            let period = self.planned(&mut db, job.round).await?.plan.hosts[&job.host].lease;
            (leases::renew(&mut db, job.id).await?, period)
        };

        let deadline = Instant::now() + LONG_POLL.min(period / 4);
        while leased && waiter.wait(deadline).await {
            leased = self.job(credentials).await?.leased;
        }
        Ok(Heartbeat { leased })
    }
}
