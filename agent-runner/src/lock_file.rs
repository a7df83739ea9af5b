//! The `flock` by which a host's jobs and its owner's own scripts keep out of each other's way.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use humantime::format_duration;
use muster_protocol::job::Job;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};
use tracing::info;

use crate::{
    abort::Abort,
    files::Locked,
    scope::{Scope, resolve},
};

/// A blocking `flock` could not be called off when the job is.
const RECHECK: Duration = Duration::from_millis(250);

/// The jobs at work share one lock, and the last of them lets it go.
#[derive(Default)]
pub struct LockFile(Mutex<Weak<LockGuard>>);

pub struct LockGuard {
    path: PathBuf,
    _file: Locked,
}

impl LockFile {
    pub async fn hold(&self, job: &Job, scope: &Scope) -> Result<Option<Arc<LockGuard>>, Abort> {
        let Some(lock) = &job.lock else { return Ok(None) };
        let path = resolve(Path::new(""), &scope.render(&lock.file)?)?;
        // In a commit's tree, it would be a lock that nobody else takes.
        if path.is_relative() {
            let reason = format!("its lock_file {path:?} is relative; start it with / or ~/");
            return Err(Abort::fault(reason));
        }
        let mut shared = self.0.lock().await;
        if let Some(held) = shared.upgrade().filter(|held| held.path == path) {
            return Ok(Some(held));
        }

        let (name, limit) = (path.display(), format_duration(lock.max_wait));
        let unusable = |cause| {
            Abort::fault(format!("its lock_file {name} cannot be used: {cause}; choose another"))
        };
        let (start, mut is_announced) = (Instant::now(), false);
        let file = loop {
            // Opened anew each time, since some scripts remove the file when they are done.
            let file = open(&path).map_err(unusable)?;
            match file.try_lock() {
                Ok(()) => break file,
                Err(TryLockError::Error(cause)) => return Err(unusable(cause)),
                Err(TryLockError::WouldBlock) if start.elapsed() >= lock.max_wait => {
                    return Err(Abort::fault(format!("something else held {name} for {limit}")));
                }
                Err(TryLockError::WouldBlock) => {}
            }
            if !is_announced {
                info!("waiting up to {limit} for the lock on {name}");
                is_announced = true;
            }
            sleep(RECHECK).await;
        };
        let held = Arc::new(LockGuard { path, _file: Locked(file) });
        *shared = Arc::downgrade(&held);
        Ok(Some(held))
    }
}

/// Reading is enough for a lock, and is all that another user's file may allow.
fn open(path: &Path) -> io::Result<File> {
    File::open(path).or_else(|_| File::options().append(true).create(true).open(path))
}
