//! Where the branch's tip is now, for pages that must neither wait for a remote nor flood it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use muster_runner::runtime::blocking;
use tokio::time::timeout;

use super::{Project, ProjectSnapshot};
use crate::git::{self, Tip};

/// A repository that is a URL is fetched at most this often, and only while someone asks.
const FETCH_PERIOD: Duration = Duration::from_mins(1);
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Lookout {
    fetched_at: tokio::sync::Mutex<Option<Instant>>,
    latest: parking_lot::Mutex<Option<Tip>>,
}

/// None if the repository cannot be read. If that takes long, this gives what was seen last, and the look goes on for the next who asks.
pub async fn look(project: &Arc<Project>) -> Option<Tip> {
    let own = Arc::clone(project);
    let looking = tokio::spawn(async move {
        let mut fetched_at = own.lookout.fetched_at.lock().await;
        if fetched_at.is_none_or(|at| at.elapsed() > FETCH_PERIOD) {
            let tip = Box::pin(read(&own)).await;
            *own.lookout.latest.lock() = tip;
            *fetched_at = git::is_url(&own.config().project.repo).then(Instant::now);
        }
    });
    timeout(PATIENCE, looking).await.ok();
    project.lookout.latest.lock().clone()
}

async fn read(project: &Project) -> Option<Tip> {
    let ProjectSnapshot { config, repository } = project.snapshot().await.ok()?;
    blocking(move || repository.furthest_tip(&config.project.branch)).await.ok()?
}
