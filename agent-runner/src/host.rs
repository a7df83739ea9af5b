//! What a host's jobs share, and the loop that claims them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use muster_tap::LastPrompts;
use muster_transcript::redact::{self, Redactor};
use parking_lot::Mutex;
use tokio::{
    sync::{RwLock, watch},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{Instrument, info, info_span, warn};

use crate::{
    Error, claims::Claims, client::Client, deploy::Deployments, disk::Disk, job,
    lock_file::LockFile, process, runtime::blocking, spool::Spool, state::State, tap::FixedTaps,
    trees::Trees, variants::Variants,
};

const WATCH_PERIOD: Duration = Duration::from_secs(1);
const BRIEF_JOB: Duration = Duration::from_millis(50);
/// Slots that come free within this time of a brief job's share its claim.
const CLAIM_TOGETHER: Duration = Duration::from_millis(2);

pub struct Host {
    pub client: Client,
    token: String,
    /// By the names of the secrets. They are slow to build, and most jobs have the same.
    redactors: Mutex<HashMap<Vec<String>, Redactors>>,
    pub state: State,
    pub disk: Disk,
    pub trees: Trees,
    pub deployments: Deployments,
    pub variants: Variants,
    pub lock_file: LockFile,
    pub taps: FixedTaps,
    pub last_prompts: Arc<LastPrompts>,
    pub slots: Slots,
    pub steps: Arc<RwLock<()>>,
    pub shutdown: CancellationToken,
}

#[derive(Clone)]
pub struct Redactors {
    pub whole: Redactor,
    /// For live output, in which a secret may have come only in part.
    pub by_line: Redactor,
}

impl Redactors {
    pub fn new(secrets: Vec<String>) -> Self {
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(str::to_owned);
        Self { by_line: Redactor::new(lines), whole: Redactor::new(secrets) }
    }
}

impl Host {
    pub fn new(
        client: Client,
        token: String,
        state: State,
        shutdown: CancellationToken,
    ) -> Arc<Self> {
        let (disk, trees, deployments, variants, lock_file, slots, steps) = Default::default();
        Arc::new(Self {
            client,
            token,
            redactors: Mutex::default(),
            taps: FixedTaps::default(),
            last_prompts: LastPrompts::new(state.prompts()).into(),
            state,
            disk,
            trees,
            deployments,
            variants,
            lock_file,
            slots,
            steps,
            shutdown,
        })
    }

    /// For the values of these variables, and for the host's token.
    pub fn redactors(&self, secrets: &[String]) -> Redactors {
        let values = || redact::values_of(secrets).chain([self.token.clone()]).collect();
        let mut built = self.redactors.lock();
        built.entry(secrets.to_vec()).or_insert_with(|| Redactors::new(values())).clone()
    }

    /// Until its `shutdown`, or until its state folder is gone.
    pub async fn serve(self: Arc<Self>, claims: &mut Claims) -> Result<(), Error> {
        // The jobs must end with this future, even if it is dropped.
        let end_jobs = self.shutdown.clone().drop_guard();
        let jobs = TaskTracker::new();
        let claiming = async {
            self.settle_old_jobs().await;
            info!(host = self.state.host, "ready for jobs");
            let (mut running, mut slots) = (FuturesUnordered::new(), 1);
            while let Some(claimed) = claims.next(&self.client, &self.state, slots).await? {
                for job in claimed {
                    let span = info_span!("job", host = self.state.host, id = job.lease.job.0);
                    slots = job.slots;
                    running.push(jobs.spawn(job::run(self.clone(), job).instrument(span)));
                }
                // A brief job frees its slot sooner than the coordinator could say that there is none.
                while running.next().now_or_never().flatten().is_some() {}
                if running.len() >= slots as usize
                    && timeout(BRIEF_JOB, running.next()).await.is_ok()
                {
                    timeout(CLAIM_TOGETHER, running.by_ref().count()).await.ok();
                }
            }
            Ok(())
        };
        let result = tokio::select! {
            biased;
            () = self.shutdown.cancelled() => Ok(()),
            result = claiming => result,
            () = self.watch_state() => Ok(()),
        };
        drop(end_jobs);
        jobs.close();
        jobs.wait().await;
        result
    }

    /// Ends what a killed runner left running, sends what it left unsent, and releases its jobs.
    async fn settle_old_jobs(&self) {
        let root = self.state.spool();
        let left = blocking(move || Spool::left_in(&root)).await;
        for tag in left.iter().flat_map(|(spool, _)| spool.tags()) {
            process::end_tagged(tag).await;
        }
        for (spool, unsent) in left {
            let job = spool.lease.job;
            info!(host = self.state.host, "releasing job {job}, which was interrupted");
            if let Some(message) = unsent
                && let Err(refused) = spool.deliver(&self.client, message).await
            {
                // The token has just been accepted, so a later try would fare no better.
                warn!("dropping the evidence of job {job}: {refused}");
            }
            if let Err(refused) = self.client.release(spool.lease).await {
                warn!("job {job} was not released: {refused}");
            }
            blocking(move || spool.remove()).await;
        }
    }

    /// Ends once the state folder has been deleted.
    async fn watch_state(&self) {
        while self.state.is_intact() {
            sleep(WATCH_PERIOD).await;
        }
    }
}

/// Counts the jobs at work. The coordinator frees a slot as soon as it gives a job up, which can
/// be well before that job's processes have ended.
#[derive(Default)]
pub struct Slots(watch::Sender<u32>);

pub struct Slot<'a>(&'a Slots);

impl Slots {
    /// Each job brings the limit, because the config may change between rounds.
    pub async fn take(&self, limit: u32) -> Slot<'_> {
        let mut changes = self.0.subscribe();
        let take_one = |taken: &mut u32| {
            let is_free = *taken < limit.max(1);
            *taken += u32::from(is_free);
            is_free
        };
        while !self.0.send_if_modified(take_one) {
            changes.changed().await.expect("the sender is borrowed, so it is alive");
        }
        Slot(self)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|taken| *taken -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_job_waits_for_a_free_slot() {
        let slots = Slots::default();
        let (first, _second) = (slots.take(2).await, slots.take(2).await);
        let mut third = Box::pin(slots.take(2));

        assert!((&mut third).now_or_never().is_none());
        drop(first);
        assert!(third.now_or_never().is_some());
    }
}
