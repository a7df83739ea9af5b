//! The layout of a host's state folder, and the lock that gives it to one runner.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use uuid::Uuid;

use crate::{
    Error,
    files::{self, Locked},
};

const LOCK: &str = "lock";

pub struct State {
    pub host: String,
    pub folder: PathBuf,
    lock: Locked,
}

impl State {
    pub fn open(root: &Path, host: &str) -> Result<Self, Error> {
        check_host_name(host)?;
        let folder = root.join("hosts").join(host);
        let unusable = |cause| Error::State { folder: folder.clone(), cause };

        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(unusable)?;
        let lock = File::create(folder.join(LOCK)).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Locked { folder }),
            Err(TryLockError::Error(cause)) => return Err(unusable(cause)),
        }
        let canonical = folder.canonicalize().map_err(unusable)?;
        let state = Self { host: host.to_owned(), folder: canonical, lock: Locked(lock) };
        state.lay_out().map_err(unusable)?;
        Ok(state)
    }

    /// Whether the folder is still the one that was opened, with all of its parts.
    pub fn is_intact(&self) -> bool {
        let inode = |file: io::Result<fs::Metadata>| file.map(|file| file.ino()).ok();
        inode(self.folder.join(LOCK).metadata()) == inode(self.lock.0.metadata())
            && self.parts().iter().all(|part| part.is_dir())
    }

    /// Notes which runner is using the folder, and gives the one that did before. If that fails, the
    /// next runner only has to wait a little longer for its host.
    pub fn sign(&self, runner: Uuid, machine: &str) -> Option<Uuid> {
        let path = self.folder.join("runner.json");
        // The runner of a folder that has been copied may well be at work still.
        let place = (machine.to_owned(), self.lock.0.metadata().ok()?.ino());
        let last: Option<(Uuid, _)> = files::read_json(&path).ok();
        files::write_json(&path, &(runner, &place)).ok();
        last.filter(|(_, there)| place.eq(there)).map(|(runner, _)| runner)
    }

    /// Each commit's tree as it was fetched.
    pub fn archives(&self) -> PathBuf {
        self.folder.join("archives")
    }

    /// The host's own trees, in which it is deployed and set up.
    pub fn trees(&self) -> PathBuf {
        self.folder.join("trees")
    }

    /// The trees in which jobs run, each with its caches.
    pub fn copies(&self) -> PathBuf {
        self.folder.join("copies")
    }

    /// By round, what steps changed in their trees for the jobs that need them.
    pub fn leftovers(&self) -> PathBuf {
        self.folder.join("leftovers")
    }

    /// A folder for each job that the coordinator may still expect to hear of.
    pub fn spool(&self) -> PathBuf {
        self.folder.join("spool")
    }

    /// Workspaces and half-made trees: what is of no use after a restart.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    /// The last prompt that each scenario sent through a tap.
    pub fn prompts(&self) -> PathBuf {
        self.folder.join("prompts")
    }

    /// What the host holds, while that is known.
    pub fn deployed(&self) -> PathBuf {
        self.folder.join("deployed.json")
    }

    /// What that deployment changed in its tree.
    pub fn deployed_layer(&self) -> PathBuf {
        self.folder.join("deployed.layer")
    }

    /// How to undo the last deployment, until that is done.
    pub fn teardown(&self) -> PathBuf {
        self.folder.join("teardown.json")
    }

    /// The output of the last activation of a variant, and of whatever it left running.
    pub fn activate_log(&self) -> PathBuf {
        self.folder.join("activate.log")
    }

    /// The output of the last deployment, and of whatever it left running.
    pub fn deploy_log(&self) -> PathBuf {
        self.folder.join("deploy.log")
    }

    fn lay_out(&self) -> io::Result<()> {
        files::remove_folder(&self.scratch());
        self.parts().iter().try_for_each(fs::create_dir_all)
    }

    fn parts(&self) -> [PathBuf; 5] {
        [self.archives(), self.trees(), self.copies(), self.spool(), self.scratch()]
    }
}

/// The name comes from the network, and goes into paths.
pub fn check_host_name(name: &str) -> Result<(), Error> {
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'));
    if is_name {
        Ok(())
    } else {
        Err(Error::Refused(format!("it calls the host {name:?}, which is not a name")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_one_runner_at_a_time() {
        let root = tempfile::tempdir().unwrap();
        let first = State::open(root.path(), "tower-1").unwrap();

        assert!(matches!(State::open(root.path(), "tower-1"), Err(Error::Locked { .. })));
        assert!(State::open(root.path(), "tower-2").is_ok());
        drop(first);
        assert!(State::open(root.path(), "tower-1").is_ok());
    }

    #[test]
    fn a_host_name_cannot_be_a_path() {
        let root = tempfile::tempdir().unwrap();
        for name in ["", "..", "a/../../b", "/a", ".hidden"] {
            assert!(matches!(State::open(root.path(), name), Err(Error::Refused(_))), "{name}");
        }
    }
}
