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
    /// When the repository was last opened, and what came of that.
    opened: tokio::sync::Mutex<Option<(Instant, Option<ProjectSnapshot>)>>,
    latest: parking_lot::Mutex<Option<Tip>>,
}

/// None if the repository cannot be read. If that takes long, this gives what was seen last, and
/// the look goes on for the next who asks.
pub async fn look(project: &Arc<Project>) -> Option<Tip> {
    let own = Arc::clone(project);
    let looking = tokio::spawn(async move {
        let mut opened = own.lookout.opened.lock().await;
        let is_fresh = opened.as_ref().is_some_and(|(at, _)| at.elapsed() < FETCH_PERIOD);
        if !is_fresh || !git::is_url(&own.config().project.repo) {
            let snapshot = Box::pin(own.snapshot()).await.ok();
            *opened = Some((Instant::now(), snapshot));
        }
        // Read each time, since a round may have fetched a newer tip meanwhile.
        let tip = read(opened.as_ref().and_then(|(_, snapshot)| snapshot.clone())).await;
        *own.lookout.latest.lock() = tip;
    });
    timeout(PATIENCE, looking).await.ok();
    project.lookout.latest.lock().clone()
}

async fn read(snapshot: Option<ProjectSnapshot>) -> Option<Tip> {
    let ProjectSnapshot { config, repository } = snapshot?;
    blocking(move || repository.furthest_tip(&config.project.branch)).await.ok()?
}
