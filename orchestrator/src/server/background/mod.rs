//! The background tasks of `muster serve`. Any number of servers may run them side by side.

mod bisection_orders;
mod bisections;
mod reload;
mod retention;
mod schedules;
mod session_index;

use std::{convert::Infallible, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use muster_inspector::Inspector;
use tokio::time::sleep;

use crate::{
    engine::{Coordinator, trouble::LastTrouble},
    forge,
    ops::{Project, Result, webhook},
};

const SECOND: Duration = Duration::from_secs(1);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(30);

pub async fn run(
    project: &Project,
    coordinator: &Coordinator,
    inspector: &Inspector,
) -> Infallible {
    let pool = coordinator.pool();
    let fire = async || schedules::fire_due(project, pool).await;
    let forget = async || schedules::forget_removed(project, pool).await;
    let bisect = async || bisections::serve_request(project, coordinator).await;
    let search = async || bisection_orders::serve_next(project, coordinator).await;
    let retention = retention::Retention::default();
    let prune = async || retention.prune(&project.config(), pool).await;
    let tell = async || webhook::deliver(pool).await;
    // This needs doing only once.
    let index = async || session_index::complete(pool).await;
    tokio::select! {
        never = every(SECOND, "the webhook cannot be told", tell) => never,
        never = Box::pin(forge::run(project, pool)) => never,
        never = reload::follow(project, inspector) => never,
        never = every(SECOND, "schedules cannot fire", fire) => never,
        never = every(Duration::ZERO, "old schedules cannot be forgotten", forget) => never,
        never = every(2 * SECOND, "regressions cannot be bisected", bisect) => never,
        never = every(SECOND, "ordered bisections cannot run", search) => never,
        never = every(retention::PERIOD, "evidence cannot be pruned", prune) => never,
        never = every(Duration::MAX, "old sessions cannot be indexed", index) => never,
    }
}

/// A task that fails is tried again after growing pauses, whatever its own. Its trouble is logged
/// when it begins, and not each time that it is met.
async fn every(pause: Duration, failure: &str, task: impl AsyncFn() -> Result<()>) -> Infallible {
    let backoff = ExponentialBuilder::new().with_max_delay(LONGEST_RETRY_PAUSE).without_max_times();
    loop {
        let mut trouble = LastTrouble::default();
        let tried = (|| Box::pin(task())).retry(backoff);
        tried.notify(|error, _| trouble.warn(failure, Some(error.brief()))).await.ok();
        sleep(pause).await;
    }
}
