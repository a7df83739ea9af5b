//! Fills a workspace from a folder of the commit's tree, and from its case's.

use std::path::Path;

use muster_protocol::{job::Job, wire::route};

use crate::{
    abort::{Abort, OrError},
    archive::Unpacked,
    files::copy_folder,
    host::Host,
    scope::Scope,
};

/// What a workspace starts with.
pub struct Seed {
    /// A folder of the tree.
    from: Option<String>,
    of_case: Option<Unpacked>,
}

impl Seed {
    pub async fn fetch(host: &Host, job: &Job, scope: &Scope) -> Result<Self, Abort> {
        let from = job.workspace_from.as_ref().map(|from| scope.render(from)).transpose()?;
        let Some(digest) = job.workspace_archive else { return Ok(Self { from, of_case: None }) };
        let fetched = Unpacked::fetch(host, job.lease, route::WORKSPACE, digest).await;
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
        copy_folder(&folder.path(), workspace)
            .or_error("the case's files could not be copied to the workspace")
    }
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
