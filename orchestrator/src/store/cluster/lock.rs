//! Advisory file locks, which end with the processes that hold them.

use std::{
    fs::{File, TryLockError},
    io::ErrorKind,
    path::Path,
};

use super::error::{Error, cannot};

/// A lock that this process holds and its children do not inherit.
#[derive(Debug)]
pub(super) struct Lock(File);

impl Lock {
    pub(super) fn shared(path: &Path) -> Result<Self, Error> {
        let file = create(path)?;
        file.lock_shared().map_err(cannot("lock", path))?;
        Ok(Self(file))
    }

    pub(super) fn try_exclusive(path: &Path) -> Result<Option<Self>, Error> {
        Self::try_on(create(path)?, path)
    }

    fn try_on(file: File, path: &Path) -> Result<Option<Self>, Error> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot("lock", path)(error)),
        }
    }

    /// Closing the file would not be enough: a child that another thread has forked shares it
    /// until that child execs.
    pub(super) fn release(&self) {
        if let Err(error) = self.0.unlock() {
            tracing::debug!("a lock stays until its file is closed: {error}");
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release();
    }
}

/// Whether anyone holds a lock on this file or folder.
pub(super) fn is_held(path: &Path) -> Result<bool, Error> {
    match File::open(path) {
        Ok(file) => Ok(Lock::try_on(file, path)?.is_none()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(cannot("open", path)(error)),
    }
}

fn create(path: &Path) -> Result<File, Error> {
    File::options().create(true).append(true).read(true).open(path).map_err(cannot("open", path))
}
