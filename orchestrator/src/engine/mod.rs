//! The coordinator: hands out jobs, takes in evidence, and moves rounds to their verdicts.
//!
//! It holds no state that matters. Any number of them may share a database, and each advances
//! whatever it finds there.

mod absence;
mod batches;
mod briefing;
pub mod browsing;
mod comparison;
pub mod contenders;
mod context;
mod decision;
mod dispatch;
mod endings;
pub mod grading;
mod grading_loop;
mod holding;
mod identities;
mod inspection;
mod intake;
pub mod judging;
mod judging_loop;
pub mod local;
mod offers;
mod pauses;
mod plans;
mod sub_rounds;
mod sweeper;
mod telemetry;
pub mod trouble;
mod wakes;

use std::{collections::HashMap, sync::Arc, time::Duration};

use muster_inspector::Inspector;
use muster_protocol::{Digest, JobId, RoundNumber, RoundState, wire::LONG_POLL};
use parking_lot::Mutex;
use sqlx::{PgPool, Postgres, pool::PoolConnection};
use tokio::{
    sync::{Notify, mpsc},
    time::Instant,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use self::telemetry::Exporter;
use crate::{
    model::{
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::{self, Db, Storage, jobs, regrades, rounds, wakes::Wake},
};

pub use self::{
    endings::{HostTrouble, cancel, cancel_in},
    local::LocalHostError,
    pauses::{Command, command},
    wakes::Waiter,
};

/// How often each loop looks for work that nothing has told it of.
const POLL_PERIOD: Duration = Duration::from_millis(500);

/// Why a runner's request was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this host holds no such job under that lease token")]
    NotYours,
    #[error("the job is not waiting for evidence of `{0}`")]
    UnexpectedScenario(String),
    #[error("the blob {0} has not been stored; send it first")]
    MissingBlob(String),
    #[error(
        "another runner holds {host}: {place}. This one takes over if that one stops. Each machine \
         needs a host of its own, from `muster host add NAME`"
    )]
    HeldByAnother { host: String, place: String },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Browser(#[from] muster_inspector::Error),
    #[error("the database failed: {0}")]
    Store(#[from] store::Error),
}

/// What a runner presents to act on a job.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub host: String,
    pub job: JobId,
    pub token: Uuid,
}

impl Credentials {
    /// Locks the job, so that in a transaction the check and the writes after it are one step.
    async fn lock_job(&self, db: &mut Db) -> Result<jobs::Job, Error> {
        self.admit(jobs::lock(db, self.job).await?)
    }

    fn admit(&self, job: Option<jobs::Job>) -> Result<jobs::Job, Error> {
        job.filter(|job| job.runner == self.host && job.token == Some(self.token))
            .ok_or(Error::NotYours)
    }
}

pub struct Coordinator {
    storage: Storage,
    inspector: Arc<Inspector>,
    /// Set when it runs inside a command that ends with this round. It then hands out no job of a
    /// later round, which it would have to drop half done, and only local hosts can reach it.
    horizon: Option<RoundNumber>,
    /// Local hosts by the digests of their tokens, which last only as long as this process.
    local_tokens: Mutex<HashMap<Digest, String>>,
    /// How long runners have been able to reach it without a break.
    reachable_for: Mutex<Duration>,
    plans: plans::Cache<Arc<Planned>>,
    wakes: wakes::Hub,
    claims: mpsc::UnboundedSender<batches::Request>,
    identities: mpsc::UnboundedSender<identities::Request>,
    to_grade: Notify,
    to_judge: Notify,
    exporter: Exporter,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Coordinator {
    pub fn start(
        storage: Storage,
        inspector: Arc<Inspector>,
        horizon: Option<RoundNumber>,
    ) -> Arc<Self> {
        let (claims, claims_inbox) = mpsc::unbounded_channel();
        let (identities, identities_inbox) = mpsc::unbounded_channel();
        let coordinator = Arc::new(Self {
            exporter: Exporter::start(&storage.pool),
            storage,
            inspector,
            horizon,
            local_tokens: Mutex::default(),
            reachable_for: Mutex::default(),
            plans: plans::Cache::default(),
            wakes: wakes::Hub::default(),
            claims,
            identities,
            to_grade: Notify::new(),
            to_judge: Notify::new(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        });
        coordinator
            .spawn(async |this| tokio::join!(this.wakes.relay(this.pool()), this.sweep_forever()));
        coordinator.spawn(async |this| this.follow_clock().await);
        coordinator.tasks.spawn(Arc::clone(&coordinator).grade_until_stopped());
        coordinator.spawn(async |this| this.judge_forever().await);
        coordinator.spawn(async |this| this.answer_claims(claims_inbox).await);
        coordinator.spawn(async |this| this.identify_runners(identities_inbox).await);
        coordinator
    }

    /// Drops the work in hand, which another coordinator can take up. Close the browser only after
    /// this, so that no check takes its end for a result.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.exporter.stop().await;
    }

    /// Ends when [`Self::stop`] is called.
    pub async fn stopping(&self) {
        self.stopping.cancelled().await;
    }

    pub async fn db(&self) -> store::Result<PoolConnection<Postgres>> {
        self.pool().acquire().await
    }

    pub fn pool(&self) -> &PgPool {
        &self.storage.pool
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Returns when the round is over, however long the database is away meanwhile.
    pub async fn ended(&self, round: RoundNumber) -> RoundState {
        let mut waiter = self.waiter(None);
        loop {
            let stored = async { rounds::get(&mut *self.db().await?, round).await }.await;
            match stored.map(|round| round.map_or(RoundState::Cancelled, |round| round.state)) {
                Ok(state) if state.is_over() => return state,
                _ => waiter.wait(Instant::now() + LONG_POLL).await,
            };
        }
    }

    pub fn waiter(&self, host: Option<&str>) -> Waiter {
        self.wakes.waiter(host)
    }

    /// The job that the credentials are for, whether or not it is still leased.
    pub async fn job(&self, credentials: &Credentials) -> Result<jobs::Job, Error> {
        credentials.admit(jobs::get(&mut *self.db().await?, credentials.job).await?)
    }

    pub async fn planned(&self, db: &mut Db, round: RoundNumber) -> store::Result<Arc<Planned>> {
        if let Some(planned) = self.plans.get(round) {
            return Ok(planned);
        }
        let planned = Arc::new(rounds::planned(db, round).await?);
        self.plans.insert(round, Arc::clone(&planned));
        Ok(planned)
    }

    /// The last round whose jobs it hands out.
    fn last_round(&self) -> RoundNumber {
        self.horizon.unwrap_or(RoundNumber::MAX)
    }

    /// The silence of a runner that cannot reach this coordinator is not for it to judge.
    fn is_reachable_by(&self, host: &str) -> bool {
        self.horizon.is_none() || self.local_tokens.lock().values().any(|local| local == host)
    }

    /// The task ends early if the coordinator stops.
    fn spawn<F>(self: &Arc<Self>, task: impl FnOnce(Arc<Self>) -> F)
    where
        F: Future<Output: Send> + Send + 'static,
    {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(task(Arc::clone(self))));
    }
}

/// Queues a round, for any coordinator to run.
pub async fn submit(pool: &PgPool, round: &NewRound) -> store::Result<RoundNumber> {
    let mut tx = store::begin(pool).await?;
    let number = submit_in(&mut tx, round).await?;
    tx.commit().await.map(|()| number)
}

/// The same, as part of a transaction.
pub async fn submit_in(tx: &mut Db, round: &NewRound) -> store::Result<RoundNumber> {
    let number = rounds::insert(tx, round).await?;
    telemetry::trace(tx, number).await?;
    match round.planned.purpose {
        Purpose::Regrade(original) => {
            regrades::copy_evidence(tx, original, number, &round.planned.plan).await?;
        }
        _ => jobs::insert_all(tx, number, &round.planned.plan).await?,
    }
    store::wakes::send(tx, &Wake::All).await.map(|()| number)
}
