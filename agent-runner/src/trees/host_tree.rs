//! The host's own tree, in which it is deployed, activated, checked and restarted.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use muster_protocol::job::Job;
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::{Checkout, Image, Layer, commits::aged, layer::Owner};
use crate::{
    abort::Abort, deploy, files, host::Host, runtime::blocking, state::State, teardown::Teardown,
};

#[derive(Default)]
pub struct HostTrees {
    in_use: Mutex<Vec<Weak<Path>>>,
    /// Held while one is made or dropped.
    changing: tokio::sync::Mutex<()>,
}

/// It stays for as long as it is held, but is on the disk only once it has been asked for.
pub struct HostTree<'a> {
    host: &'a Host,
    job: &'a Job,
    pub path: Arc<Path>,
    pub commit: Image,
}

impl<'a> HostTree<'a> {
    /// Only a tree that is deployed from outlasts its round, since the installation may live in it.
    pub async fn of(host: &'a Host, job: &'a Job) -> Result<Self, Abort> {
        let name = match job.deploy {
            Some(_) => job.commit.to_string(),
            None => format!("{}-{}-{}", job.commit, job.round, job.round_created),
        };
        let path: Arc<Path> = host.state.trees().join(name).into();
        {
            let mut in_use = host.trees.of_host.in_use.lock();
            in_use.retain(|tree| tree.strong_count() > 0);
            in_use.push(Arc::downgrade(&path));
        }
        let commit = host.trees.commits.get(host, job).await;
        Ok(Self { host, job, path, commit: commit.map_err(|cause| unusable(host, job, cause))? })
    }

    /// Puts it on the disk, unless it is there. It comes by renaming, so one that has its name is whole.
    pub async fn unpack(&self) -> Result<(), Abort> {
        let Host { trees, state, shutdown, .. } = self.host;
        let _changing = trees.of_host.changing.lock().await;
        if self.path.is_dir() {
            return Ok(());
        }
        trees.of_host.discard(state, aged).await;
        let (scratch, path) = (state.scratch(), self.path.clone());
        let (commit, shutdown) = (self.commit.clone(), shutdown.clone());
        let unpacked = blocking(move || {
            let draft = tempfile::tempdir_in(scratch)?;
            let tree = draft.path().join("tree");
            Checkout::unwatched(tree.clone()).restore(commit, || shutdown.is_cancelled())?;
            fs::rename(tree, path)
        });
        unpacked.await.map_err(|cause| unusable(self.host, self.job, cause))
    }

    /// Undoes what an earlier deployment of the same commit did in it.
    pub async fn reset(&self) -> Result<(), Abort> {
        let (path, commit) = (self.path.to_path_buf(), self.commit.clone());
        let reset = blocking(move || {
            if commit.changes_in(&path)?.is_empty() {
                return Ok(());
            }
            Checkout::unwatched(path).restore(commit, || false)
        });
        reset.await.map_err(|cause| unusable(self.host, self.job, cause))
    }

    /// How it differs from `image` now. With a `file`, that is kept there for the next runner.
    pub async fn changes(&self, image: &Image, file: Option<PathBuf>) -> io::Result<Arc<Layer>> {
        let (scratch, path, image) = (self.host.state.scratch(), self.path.clone(), image.clone());
        blocking(move || {
            let (content, draft) = NamedTempFile::new_in(scratch)?.into_parts();
            let layer = Layer::save(&path, image.changes_in(&path)?, Owner::Host, content)?;
            file.map_or(Ok(()), |file| draft.persist(file))?;
            Ok(layer.into())
        })
        .await
    }
}

impl HostTrees {
    pub async fn drop_spare(&self, state: &State) {
        let _changing = self.changing.lock().await;
        self.discard(state, files::children).await;
    }

    /// Removes those of the chosen trees that nothing needs.
    async fn discard<I: Iterator<Item = PathBuf>>(
        &self,
        state: &State,
        choose: impl FnOnce(&Path) -> I + Send + 'static,
    ) {
        let deployed = deploy::Record::load(state).await;
        let mut needed = Vec::from_iter(deployed.map(|it| state.trees().join(it.commit.as_str())));
        needed.extend(Teardown::owed(state).await.map(|teardown| teardown.tree));
        needed
            .extend(self.in_use.lock().iter().filter_map(Weak::upgrade).map(|it| it.to_path_buf()));
        let (trees, scratch) = (state.trees(), state.scratch());
        blocking(move || {
            for tree in choose(&trees).filter(|tree| !needed.contains(tree)) {
                // What stays only takes up room.
                let _ = files::discard(&tree, &scratch);
            }
        })
        .await;
    }
}

pub(super) fn unusable(host: &Host, job: &Job, cause: io::Error) -> Abort {
    if cause.kind() == io::ErrorKind::Interrupted {
        return Abort::Stopped;
    }
    Abort::fault(format!(
        "the tree of {} could not be unpacked: {cause}; check that {} has free space and that the \
         commit holds only plain files, folders and links",
        job.commit.short(),
        host.state.folder.display(),
    ))
}
