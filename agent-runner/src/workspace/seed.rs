//! Fills a workspace from a folder of the commit's tree, and from its case's.

use std::path::{Path, PathBuf};

use muster_protocol::{Digest, changes::StartingFolder, job::Job, wire::route};

use crate::{
    abort::{Abort, OrError},
    archive::Unpacked,
    files::copy_folder,
    host::Host,
    scope::Scope,
};

/// What a workspace starts with.
pub struct Seed {
    /// The commit's whole tree.
    tree: StartingFolder,
    /// A folder of that.
    from: Option<String>,
    of_case: Option<(Digest, Unpacked)>,
}

impl Seed {
    pub async fn fetch(host: &Host, job: &Job, scope: &Scope) -> Result<Self, Abort> {
        let from = job.workspace_from.as_ref().map(|from| scope.render(from)).transpose()?;
        let mut of_case = None;
        if let Some(digest) = job.workspace_archive {
            let fetched = Unpacked::fetch(host, job.lease, route::WORKSPACE, digest).await;
            of_case =
                Some((digest, fetched.or_error("the case's workspace could not be fetched")?));
        }
        let tree = StartingFolder { hidden: job.view.hidden.clone(), ..whole(job.tree) };
        Ok(Self { tree, from, of_case })
    }

    /// Gives the stored folders that the workspace then holds. `workspace` has its links resolved.
    pub(super) fn copy(
        &self,
        scope: &Scope,
        workspace: &Path,
    ) -> Result<Vec<StartingFolder>, Abort> {
        let source = self.from.as_ref().map(|from| copy_from_tree(&scope.tree, from, workspace));
        let source = source.transpose()?;
        let in_tree = |folder: &Path| {
            let mut trees = [&scope.tree, &scope.host_tree].into_iter();
            let folder = trees.find_map(|tree| folder.strip_prefix(tree).ok())?;
            Some(StartingFolder { folder: folder.to_string_lossy().into(), ..self.tree.clone() })
        };
        let mut folders =
            Vec::from_iter([workspace].into_iter().chain(source.as_deref()).filter_map(in_tree));
        if let Some((digest, folder)) = &self.of_case {
            copy_folder(&folder.path(), workspace)
                .or_error("the case's files could not be copied to the workspace")?;
            folders.push(whole(*digest));
        }
        Ok(folders)
    }
}

fn whole(archive: Digest) -> StartingFolder {
    StartingFolder { archive, folder: String::new(), hidden: Vec::new() }
}

/// Gives the folder that it copied.
fn copy_from_tree(tree: &Path, from: &str, workspace: &Path) -> Result<PathBuf, Abort> {
    match tree.join(from).canonicalize() {
        Ok(source) if !source.starts_with(tree) => Err(Abort::Error(format!(
            "workspace_from leads out of the commit's tree; name a folder inside it, not {from}"
        ))),
        Ok(source) if source.is_dir() => copy_folder(&source, workspace)
            .map(|()| source)
            .or_error(format_args!("{from} could not be copied to the workspace")),
        _ => Err(Abort::Failed(format!(
            "the commit has no folder {from}, which workspace_from names"
        ))),
    }
}
