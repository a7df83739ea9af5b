//! Reads the config again when its files change. A bad one leaves the old in force.

use std::{convert::Infallible, mem, sync::Arc, time::Duration};

use muster_inspector::Inspector;
use muster_runner::runtime::blocking;
use tokio::time::sleep;

use crate::{
    engine::trouble::LastTrouble,
    model::config::Config,
    ops::{Error, Project, Result, preflight, project::stamps},
};

/// Polling works on every file system, and through every way in which an editor replaces a file.
const PERIOD: Duration = Duration::from_millis(500);

pub(super) async fn follow(project: &Project, inspector: &Inspector) -> Infallible {
    let (mut seen, mut read) = (project.first_stamps.clone(), project.first_stamps.clone());
    let mut refusal = LastTrouble::default();
    loop {
        sleep(PERIOD).await;
        let old = project.config();
        let watched = Arc::clone(&old);
        let earlier = mem::replace(&mut seen, blocking(move || stamps(&watched)).await);
        // A file that is still changing may be half written. A refused config may have files
        // of its own, whose changes cannot be seen from the old one.
        if seen != earlier || (read == seen && !refusal.is_ongoing()) {
            continue;
        }
        read.clone_from(&seen);
        match load(&old, inspector).await {
            Ok(config) => {
                // Files that it is the first to name have been read, and are no change.
                read = stamps(&config);
                for (path, stamp) in &mut read {
                    *stamp = seen.get(path).copied().unwrap_or(*stamp);
                }
                project.configs.send_replace(config.into());
                refusal.clear();
                tracing::info!("the changed config is in force");
            }
            Err(error) => {
                if refusal.update(Some(error.to_string())).is_some() {
                    tracing::warn!(
                        "the changed config is refused, and the old stays in force:\n{error}"
                    );
                }
                sleep(PERIOD).await;
            }
        }
    }
}

async fn load(old: &Config, inspector: &Inspector) -> Result<Config> {
    let path = old.place.file().to_owned();
    let new = blocking(move || Config::load(&path)).await?;
    if new.project.name != old.project.name {
        let place = new.place.key("project").key("name");
        let mistake = place.mistake("another name is another project", "start `muster serve` anew");
        return Err(Error::from(mistake));
    }
    preflight::for_serving(&new, inspector).await.map(|()| new)
}
