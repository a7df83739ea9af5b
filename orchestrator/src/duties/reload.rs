//! Reads the config again when its files change. A bad one leaves the old in force.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    fs, mem,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::time::sleep;

use super::Project;
use crate::{
    blocking,
    config::Config,
    error::{Error, Result},
    trouble::LastTrouble,
};

/// Polling works on every file system, and through every way in which an editor replaces a file.
const PERIOD: Duration = Duration::from_millis(500);

/// Each file's inode, length and time of change, if it is there.
pub(super) type Stamps = BTreeMap<PathBuf, Option<(u64, u64, SystemTime)>>;

pub(super) async fn follow(
    project: &Project,
    vet: impl AsyncFn(&Config) -> Result<()>,
) -> Infallible {
    let (mut seen, mut read) = (project.first.clone(), project.first.clone());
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
        match load(&old, &vet).await {
            Ok(config) => {
                // Files that it is the first to name have been read, and are no change.
                read = stamps(&config);
                for (path, stamp) in &mut read {
                    *stamp = seen.get(path).copied().unwrap_or(*stamp);
                }
                project.config.send_replace(Arc::new(config));
                refusal.clear();
                tracing::info!("the changed config is in force");
            }
            Err(error) => {
                if refusal.update(Some(error.to_string())).is_some() {
                    tracing::warn!("the changed config is refused, and the old stays in force:");
                    crate::cli::output::note(error.for_terminal());
                }
                sleep(PERIOD).await;
            }
        }
    }
}

pub(super) fn stamps(config: &Config) -> Stamps {
    let stamp = |path: PathBuf| {
        let file = fs::metadata(&path).ok();
        (path, file.and_then(|file| Some((file.ino(), file.len(), file.modified().ok()?))))
    };
    config.files().into_iter().map(stamp).collect()
}

async fn load(old: &Config, vet: impl AsyncFn(&Config) -> Result<()>) -> Result<Config> {
    let path = old.place.file().to_owned();
    let new = blocking(move || Config::load(&path)).await?;
    if new.project.name != old.project.name {
        let place = new.place.key("project").key("name");
        let mistake = place.mistake("another name is another project", "start `muster serve` anew");
        return Err(Error::from(mistake));
    }
    vet(&new).await.map(|()| new)
}
