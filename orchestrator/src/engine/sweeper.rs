//! Ends the work that nobody is doing: lapsed leases and absent hosts.

use std::time::Duration;

use chrono::{DateTime, Utc};
use muster_protocol::wire::Fault;

use super::{
    Coordinator, POLL_PERIOD,
    absence::reason_to_give_up,
    endings::{Loss, give_up_on_host},
    trouble::LastTrouble,
};
use crate::store::{
    self,
    hosts::{self, Awaited},
    leases, rounds, sick_hosts,
};

/// A longer pause between sweeps means that this coordinator, or its machine, was not running.
const MAX_GAP: Duration = Duration::from_secs(10);

/// A stretch of the database's time in which runners could reach this coordinator. Silence
/// outside of it is not held against them.
#[derive(Clone, Copy)]
struct Uptime {
    since: DateTime<Utc>,
    until: DateTime<Utc>,
}

impl Uptime {
    fn extend(earlier: Option<Self>, now: DateTime<Utc>) -> Self {
        let unbroken =
            |uptime: &Self| (now - uptime.until).to_std().is_ok_and(|gap| gap <= MAX_GAP);
        Self { since: earlier.filter(unbroken).map_or(now, |uptime| uptime.since), until: now }
    }

    fn length(self) -> Duration {
        (self.until - self.since).to_std().unwrap_or_default()
    }
}

impl Coordinator {
    pub(super) async fn sweep_forever(&self) {
        let (mut uptime, mut trouble) = (None, LastTrouble::default());
        loop {
            let swept = self.sweep(uptime).await;
            uptime = swept.as_ref().ok().copied();
            trouble.warn("rounds cannot advance", swept.err());
            tokio::time::sleep(POLL_PERIOD).await;
        }
    }

    async fn sweep(&self, earlier: Option<Uptime>) -> store::Result<Uptime> {
        let mut db = self.db().await?;
        let uptime = Uptime::extend(earlier, leases::now(&mut db).await?);
        let expired = leases::expired(&mut db, uptime.length()).await?;
        let awaited = hosts::awaited(&mut db).await?;
        let mut absent = Vec::new();
        for host in &awaited {
            let plan = &self.planned(&mut db, host.round).await?.plan;
            let reason = reason_to_give_up(plan, host, &awaited, uptime.length());
            absent.extend(reason.map(|reason| (host, reason)));
        }
        drop(db);

        for lapsed in expired.iter().filter(|lapsed| self.is_reachable_by(&lapsed.runner)) {
            self.lose(lapsed.round, lapsed.job, Loss::Expired).await?;
        }
        for (host, reason) in absent {
            self.give_up(host, reason).await?;
        }
        Ok(uptime)
    }

    async fn give_up(&self, host: &Awaited, reason: String) -> store::Result<()> {
        let mut tx = store::begin(&self.pool).await?;
        if rounds::lock_open(&mut tx, host.round).await? {
            let mut sick = sick_hosts::all(&mut tx).await?.into_iter();
            let sickness = sick.find(|it| it.host == host.host && it.fault.reason == reason);
            let fault = sickness.map_or(Fault { reason, output: None }, |sickness| sickness.fault);
            give_up_on_host(&mut tx, host.round, &host.host, &fault).await?;
        }
        tx.commit().await
    }
}
