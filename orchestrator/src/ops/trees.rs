//! Stores the files that a round needs: a commit's tree, the workspaces of cases, checks' files,
//! and the local copies that pages get.

use muster_protocol::{Commit, Digest, blob::MAX_TREE_BYTES};
use muster_runner::runtime::blocking;

use super::error::Result;
use crate::{
    git::Repository,
    model::{
        config::{Config, Mistake, archive_folder},
        packed::Packed,
        plan::{Plan, change::Source},
    },
    store::{Db, blobs, histories, trees},
};

/// Stores the commit's tree, if no earlier round has.
pub(super) async fn source(db: &mut Db, repository: &Repository, commit: Commit) -> Result<Source> {
    let tree = match trees::of_commit(db, &commit).await? {
        Some(tree) => tree,
        None => {
            let (repository, commit) = (repository.clone(), commit.clone());
            let tree = blocking(move || repository.survey(&commit)).await?;
            if tree.has_submodules_or_lfs() {
                histories::drop_those_of_partial_trees(db).await?;
            }
            trees::insert(db, blocking(move || tree.pack()).await?).await?
        }
    };
    Ok(Source { subject: repository.subject(&commit)?, commit, tree })
}

/// Stores the plan's folders, where no earlier round has. `config` is the plan's.
pub(super) async fn store_folders(db: &mut Db, config: &Config, plan: &Plan) -> Result<()> {
    store_local_copies(db, config).await?;
    let wanted = plan.archives();
    let stored = blobs::keep(db, wanted.iter().copied()).await?;
    let missing = wanted.into_iter().filter(|digest| !stored.contains(digest));
    for (digest, folder) in missing.filter_map(|it| Some((it, config.archived_folder(it)?))) {
        let to_pack = folder.clone();
        let packing = blocking(move || Packed::of(&archive_folder(&to_pack)?[..], MAX_TREE_BYTES));
        let cause = match packing.await {
            Ok((blob, packed)) if blob.digest == digest => {
                blobs::insert(db, blob, packed).await?;
                continue;
            }
            Ok(_) => "has changed since the config was read".to_owned(),
            Err(error) => format!("can no longer be read: {error}"),
        };
        let message = format!("{} {cause}", folder.display());
        return Err(Mistake::new(message, "try again once the config has been read anew").into());
    }
    Ok(())
}

pub(super) async fn store_local_copies(db: &mut Db, config: &Config) -> Result<()> {
    for copy in &config.local_copies {
        if blobs::keep(db, [Digest::of(&copy.content)]).await?.is_empty() {
            blobs::insert_bytes(db, &copy.content).await?;
        }
    }
    Ok(())
}
