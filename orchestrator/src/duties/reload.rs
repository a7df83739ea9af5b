//! Reads the config again when its files change. A bad one leaves the old in force.

use std::{
    convert::Infallible,
    fs,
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
};

/// Polling works on every file system, and through every way in which an editor replaces a file.
const PERIOD: Duration = Duration::from_millis(500);

type Stamps = Vec<(PathBuf, Option<(u64, u64, SystemTime)>)>;

pub(super) async fn follow(
    project: &Project,
    vet: impl AsyncFn(&Config) -> Result<()>,
) -> Infallible {
    // The first look reads it again, since it may have changed while the server started.
    let (mut seen, mut read, mut refusal) = (Stamps::new(), None, None);
    loop {
        sleep(PERIOD).await;
        let old = project.config();
        let earlier = std::mem::replace(&mut seen, stamps(Arc::clone(&old)).await);
        // A file that is still changing may be half written. A refused config may have files
        // of its own, whose changes cannot be seen from the old one.
        if seen != earlier || (read.as_ref() == Some(&seen) && refusal.is_none()) {
            continue;
        }
        let is_first = read.replace(seen.clone()).is_none();
        match load(&old, &vet).await {
            Ok(config) => {
                project.config.send_replace(Arc::new(config));
                if refusal.take().is_some() || !is_first {
                    tracing::info!("the changed config is in force");
                }
            }
            Err(error) => {
                let text = Some(error.to_string());
                if text != refusal {
                    tracing::warn!("the changed config is refused, and the old stays in force:");
                    crate::cli::output::note(error.for_terminal());
                }
                refusal = text;
                sleep(PERIOD).await;
            }
        }
    }
}

async fn stamps(config: Arc<Config>) -> Stamps {
    let stamp = |path: PathBuf| {
        let file = fs::metadata(&path).ok();
        (path, file.and_then(|file| Some((file.ino(), file.len(), file.modified().ok()?))))
    };
    blocking(move || config.files().into_iter().map(stamp).collect()).await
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
