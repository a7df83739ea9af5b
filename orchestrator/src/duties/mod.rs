//! What `muster serve` does besides coordinating. Any number of servers may do it side by side.

mod bisection_orders;
mod bisections;
mod reload;
mod retention;
mod schedules;

use std::{convert::Infallible, path::PathBuf, sync::Arc, time::Duration};

use tokio::{sync::watch, time::sleep};

use crate::{
    config::Config, coordinator::Coordinator, error::Result, github, trouble::LastTrouble, webhook,
};

const SECOND: Duration = Duration::from_secs(1);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(30);

/// The project that a server works for.
pub struct Project {
    /// The latest that was good.
    config: watch::Sender<Arc<Config>>,
    /// The config's files as they were at the start.
    first: reload::Stamps,
    pub state: PathBuf,
}

impl Project {
    pub fn new(config: Config, state: PathBuf) -> Arc<Self> {
        let first = reload::stamps(&config);
        Arc::new(Self { first, config: watch::Sender::new(Arc::new(config)), state })
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.borrow().clone()
    }

    /// `vet` has the last word on a changed config.
    pub async fn attend(
        &self,
        coordinator: &Coordinator,
        vet: impl AsyncFn(&Config) -> Result<()>,
    ) -> Infallible {
        let pool = coordinator.pool();
        let fire = async || schedules::fire_due(self, pool).await;
        let forget = async || schedules::forget_removed(self, pool).await;
        let bisect = async || bisections::serve_request(self, coordinator).await;
        let search = async || bisection_orders::serve_next(self, coordinator).await;
        let prune = async || retention::prune(&self.config(), pool).await;
        let tell = async || webhook::deliver(pool).await;
        tokio::select! {
            never = every(SECOND, "the webhook cannot be told", tell) => never,
            never = Box::pin(github::attend(self, pool)) => never,
            never = reload::follow(self, vet) => never,
            never = every(SECOND, "schedules cannot fire", fire) => never,
            never = every(Duration::ZERO, "old schedules cannot be forgotten", forget) => never,
            never = every(2 * SECOND, "regressions cannot be bisected", bisect) => never,
            never = every(SECOND, "ordered bisections cannot run", search) => never,
            never = every(retention::PERIOD, "evidence cannot be pruned", prune) => never,
        }
    }
}

/// A duty that fails is tried again after growing pauses, whatever its own. Its trouble is logged
/// when it begins, and not each time that it is met.
async fn every(pause: Duration, failure: &str, duty: impl AsyncFn() -> Result<()>) -> Infallible {
    let (mut trouble, mut retry_pause) = (LastTrouble::default(), SECOND);
    loop {
        if let Some(new) = trouble.update(Box::pin(duty()).await.err().map(|error| error.brief())) {
            tracing::warn!("{failure} for now: {new}");
        }
        if trouble.is_ongoing() {
            sleep(retry_pause).await;
            retry_pause = LONGEST_RETRY_PAUSE.min(2 * retry_pause);
        } else {
            sleep(pause).await;
            retry_pause = SECOND;
        }
    }
}
