//! Fills a workspace from a folder of the commit's tree, and from its case's.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::Path,
};

use muster_protocol::{Digest, blob, job::Job, wire::route};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use walkdir::WalkDir;

use crate::{
    abort::{Abort, OrError},
    archive,
    host::Host,
    runtime::blocking,
    scope::Scope,
};

const UNPACKED: &str = "unpacked";

/// What a workspace starts with.
pub struct Seed {
    /// A folder of the tree.
    from: Option<String>,
    /// Holds the case's files in [`UNPACKED`].
    of_case: Option<TempDir>,
}

impl Seed {
    pub async fn fetch(host: &Host, job: &Job, scope: &Scope) -> Result<Self, Abort> {
        let from = job.workspace_from.as_ref().map(|from| scope.render(from)).transpose()?;
        let Some(digest) = job.workspace_archive else { return Ok(Self { from, of_case: None }) };
        let fetched = download(host, job, digest, scope.stop.clone()).await;
        Ok(Self {
            from,
            of_case: Some(fetched.or_error("the case's workspace could not be fetched")?),
        })
    }

    /// `tree` and `workspace` have their links resolved.
    pub(super) fn copy(&self, tree: &Path, workspace: &Path) -> Result<(), Abort> {
        if let Some(from) = &self.from {
            copy_from_tree(tree, from, workspace)?;
        }
        let Some(folder) = &self.of_case else { return Ok(()) };
        copy_folder(&folder.path().join(UNPACKED), workspace)
            .or_error("the case's files could not be copied to the workspace")
    }
}

async fn download(
    host: &Host,
    job: &Job,
    digest: Digest,
    stop: CancellationToken,
) -> io::Result<TempDir> {
    let scratch = host.state.scratch();
    let folder = blocking(move || tempfile::tempdir_in(scratch)).await?;
    let packed = folder.path().join("packed");
    host.client.download(job.lease, route::WORKSPACE, &packed).await.map_err(io::Error::other)?;
    blocking(move || {
        archive::verify(&packed, digest)?;
        archive::unpack(blob::reader(File::open(packed)?)?, &folder.path().join(UNPACKED), &stop)?;
        Ok(folder)
    })
    .await
}

fn copy_from_tree(tree: &Path, from: &str, workspace: &Path) -> Result<(), Abort> {
    match tree.join(from).canonicalize() {
        Ok(source) if !source.starts_with(tree) => Err(Abort::Error(format!(
            "workspace_from leads out of the commit's tree; name a folder inside it, not {from}"
        ))),
        Ok(source) if source.is_dir() => copy_folder(&source, workspace)
            .or_error(format_args!("{from} could not be copied to the workspace")),
        _ => Err(Abort::Failed(format!(
            "the commit has no folder {from}, which workspace_from names"
        ))),
    }
}

/// Links are copied as links, and one that is in the way is replaced and not written through.
fn copy_folder(source: &Path, workspace: &Path) -> io::Result<()> {
    // A configured workspace may be the source itself, or lie inside it.
    let walk = WalkDir::new(source).into_iter().filter_entry(|entry| entry.path() != workspace);
    for entry in walk {
        let entry = entry?;
        let target = workspace.join(entry.path().strip_prefix(source).map_err(io::Error::other)?);
        if target.symlink_metadata().is_ok_and(|old| !old.is_dir()) {
            fs::remove_file(&target)?;
        }
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
