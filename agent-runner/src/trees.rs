//! The commits' trees: fetched once, unpacked afresh for each round, and dropped when they age.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::SystemTime,
};

use muster_protocol::{blob, job::Job, wire::route};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::warn;
use uuid::Uuid;

use crate::{
    abort::Abort,
    archive::{unpack, verify},
    deploy, files,
    host::Host,
    runtime::blocking,
    teardown::Teardown,
};

/// How many trees and archives stay for being recent, beside the deployed tree and those in use.
const RECENT_TREES: usize = 3;

#[derive(Default)]
pub struct Trees {
    /// Locked while a tree is fetched, so that jobs that arrive together fetch it once.
    in_use: Mutex<Vec<Weak<Path>>>,
}

impl Trees {
    /// The folder of the job's tree, which stays for as long as it is held.
    ///
    /// What one round's commands leave in a tree must not decide the next round. Only a tree that
    /// is deployed from lasts, because the installation may live in it.
    pub async fn get(&self, host: &Host, job: &Job) -> Result<Arc<Path>, Abort> {
        let name = match job.deploy {
            Some(_) => job.commit.to_string(),
            None => format!("{}-{}", job.commit, job.round),
        };
        let tree: Arc<Path> = host.state.trees().join(name).into();
        let mut in_use = self.in_use.lock().await;
        in_use.retain(|tree| tree.strong_count() > 0);
        in_use.push(Arc::downgrade(&tree));

        let folder = tree.clone();
        if blocking(move || mark_as_used(&folder)).await.is_ok() {
            return Ok(tree);
        }
        fetch(host, job, &tree, needed(host, &in_use).await).await.map_err(|cause| {
            Abort::fault(format!(
                "the tree of {} could not be unpacked: {cause}; check that {} has free space and \
                 that the commit holds only plain files, folders and links",
                job.commit.short(),
                host.state.folder.display(),
            ))
        })?;
        Ok(tree)
    }

    /// Makes room, at the price of fetching trees again.
    pub async fn drop_spare(&self, host: &Host) {
        let in_use = self.in_use.lock().await;
        let keep = needed(host, &in_use).await;
        let (scratch, trees, archives) =
            (host.state.scratch(), host.state.trees(), host.state.archives());
        let dropped = blocking(move || {
            files::children(&archives).try_for_each(fs::remove_file)?;
            let spare = files::children(&trees).filter(|tree| !keep.contains(tree));
            discard(spare, &scratch)
        });
        if let Err(error) = dropped.await {
            warn!("cannot drop old trees: {error}");
        }
    }
}

async fn needed(host: &Host, in_use: &[Weak<Path>]) -> Vec<PathBuf> {
    let mut trees: Vec<PathBuf> =
        in_use.iter().filter_map(Weak::upgrade).map(|tree| tree.to_path_buf()).collect();
    let deployed = deploy::Record::load(&host.state).await;
    trees.extend(deployed.map(|record| host.state.trees().join(record.commit.as_str())));
    trees.extend(Teardown::owed(&host.state).await.map(|teardown| teardown.tree));
    trees
}

fn discard(trees: impl IntoIterator<Item = PathBuf>, scratch: &Path) -> io::Result<()> {
    for tree in trees {
        let doomed = scratch.join(Uuid::new_v4().to_string());
        fs::rename(tree, &doomed)?;
        files::remove_folder(&doomed);
    }
    Ok(())
}

fn mark_as_used(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

/// Trees and archives come and go by renaming, so one that has its name is whole.
async fn fetch(host: &Host, job: &Job, tree: &Path, keep: Vec<PathBuf>) -> io::Result<()> {
    let (scratch, trees, archives) =
        (host.state.scratch(), host.state.trees(), host.state.archives());
    let archive = archives.join(job.commit.as_str());
    let held = archive.clone();
    let (draft, is_held) = blocking(move || {
        discard(aged(&trees, &keep), &scratch)?;
        let draft = tempfile::tempdir_in(scratch)?;
        let is_held = mark_as_used(&held).is_ok();
        if !is_held {
            aged(&archives, &[]).iter().try_for_each(fs::remove_file)?;
        }
        io::Result::Ok((draft, is_held))
    })
    .await?;

    let download = draft.path().join("packed");
    if !is_held {
        host.client.download(job.lease, route::TREE, &download).await.map_err(io::Error::other)?;
    }

    let (digest, tree, abandoned) = (job.tree, tree.to_owned(), CancellationToken::new());
    let _on_drop = abandoned.clone().drop_guard();
    blocking(move || {
        if !is_held {
            verify(&download, digest)?;
            fs::rename(download, &archive)?;
        }
        let unpacked = draft.path().join("tree");
        if let Err(error) = unpack(blob::reader(File::open(&archive)?)?, &unpacked, &abandoned) {
            // In case it is the archive that was damaged since it came.
            if error.kind() != io::ErrorKind::Interrupted {
                fs::remove_file(&archive).ok();
            }
            return Err(error);
        }
        fs::rename(unpacked, tree)
    })
    .await
}

/// The trees that must go to make room for one more.
fn aged(trees: &Path, keep: &[PathBuf]) -> Vec<PathBuf> {
    let mut all: Vec<_> = files::children(trees).collect();
    all.sort_by_cached_key(|tree| Reverse(tree.metadata().and_then(|m| m.modified()).ok()));
    all.into_iter().skip(RECENT_TREES - 1).filter(|tree| !keep.contains(tree)).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn old_trees_go_unless_they_are_needed() {
        let root = tempfile::tempdir().unwrap();
        let tree = |age: u64| root.path().join(age.to_string());
        for age in 0..5 {
            fs::create_dir(tree(age)).unwrap();
            let time = SystemTime::now() - Duration::from_secs(60 * age);
            File::open(tree(age)).unwrap().set_modified(time).unwrap();
        }
        assert_eq!(aged(root.path(), &[tree(3)]), [tree(2), tree(4)]);
    }
}
