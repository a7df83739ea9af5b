//! From a request for a round to one that can be queued, whoever asks: a command, a schedule or the API.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use muster_protocol::{Commit, Trigger, blob};
use sqlx::PgPool;

use crate::{
    blocking,
    config::{Config, Mistake},
    error::Result,
    git::{self, Repository},
    plan::{Plan, change::Source},
    store::{
        Db,
        blobs::{self, Packed},
        memories,
        rounds::{self, NewRound, Planned, Purpose},
    },
};

pub struct Order {
    pub commit: Commit,
    pub plan: Plan,
    pub purpose: Purpose,
    pub trigger: Trigger,
}

impl Order {
    pub fn qualification(commit: Commit, plan: Plan, trigger: Trigger) -> Self {
        Self { commit, plan, purpose: Purpose::Qualification, trigger }
    }

    /// Stores the commit's tree and the cases' workspaces, and finds its place on the branch.
    pub async fn into_round(
        self,
        pool: &PgPool,
        config: &Config,
        repository: &Repository,
    ) -> Result<NewRound> {
        let Self { commit, plan, purpose, trigger } = self;
        let mut db = pool.acquire().await?;
        let Source { commit, subject, tree } = source(&mut db, repository, commit).await?;
        store_workspaces(&mut db, config, &plan).await?;
        let lineage = repository.lineage(&commit, &config.project.branch)?;
        let feeds_history = lineage.is_on_branch && purpose == Purpose::Qualification;
        let at_tip = feeds_history && lineage.is_tip;
        if at_tip {
            memories::follow_tip(&mut db, lineage.depth).await?;
        }
        let depth = lineage.depth;
        Ok(NewRound {
            project: config.project.name.clone(),
            subject,
            planned: Planned { commit, tree, plan, purpose, trigger, depth, feeds_history, at_tip },
        })
    }
}

/// Stores the commit's tree, if no earlier round has.
pub async fn source(db: &mut Db, repository: &Repository, commit: Commit) -> Result<Source> {
    let tree = match rounds::tree_of(db, &commit).await? {
        Some(tree) => tree,
        None => {
            let (repository, commit) = (repository.clone(), commit.clone());
            let (blob, packed) = blocking(move || repository.pack_tree(&commit)).await?;
            blobs::insert(db, blob, packed).await?;
            blob.digest
        }
    };
    Ok(Source { subject: repository.subject(&commit)?, commit, tree })
}

/// Stores what the plan's cases start with, where no earlier round has. `config` is the plan's.
pub async fn store_workspaces(db: &mut Db, config: &Config, plan: &Plan) -> Result<()> {
    let wanted = plan.workspaces();
    let stored = blobs::keep(db, wanted.iter().copied()).await?;
    let missing = wanted.into_iter().filter(|digest| !stored.contains(digest));
    for (digest, workspace) in missing.filter_map(|it| Some((it, config.workspace(it)?))) {
        let (to_pack, mut packed) = (workspace.clone(), Packed::new());
        let packing = blocking(move || {
            let blob = blob::pack(&to_pack.archive()?[..], packed.writer(), blob::MAX_TREE_BYTES)?;
            io::Result::Ok((blob, packed))
        });
        let cause = match packing.await {
            Ok((blob, packed)) if blob.digest == digest => {
                blobs::insert(db, blob, packed).await?;
                continue;
            }
            Ok(_) => "has changed since the config was read".to_owned(),
            Err(error) => format!("can no longer be read: {error}"),
        };
        let message = format!("{} {cause}", workspace.folder.display());
        return Err(Mistake::new(message, "try again once the config has been read anew").into());
    }
    Ok(())
}

/// Fetches it first, if it is a URL.
pub async fn repository(config: &Config, state: &Path) -> Result<Repository> {
    let (repo, base, state) =
        (config.project.repo.clone(), config.folder.clone(), state.to_owned());
    match blocking(move || Repository::open(&repo, &base, &state)).await {
        Err(git::Error::Refused(cause)) => {
            let place = config.place.key("project").key("repo");
            let remedy = "give the URL of a git repository, or its path relative to this file";
            Err(place.mistake(format!("cannot read the repository: {cause}"), remedy).into())
        }
        opened => Ok(opened?),
    }
}

/// The commit that `name` means. A tested one's hash needs no repository, which may have lost it by
/// now, so `project` is asked for its config and state folder only if need be.
pub async fn tested_commit(
    db: &mut Db,
    name: &str,
    project: impl FnOnce() -> Result<(Arc<Config>, PathBuf)>,
) -> Result<Commit> {
    if name.chars().all(|c| c.is_ascii_hexdigit())
        && let [commit] = &rounds::commits_starting_with(db, name).await?[..]
        && commit.is_named_in(name)
    {
        return Ok(commit.clone());
    }
    let (config, state) = project()?;
    commit(&config, &repository(&config, &state).await?, Some(name))
}

/// The tip of the branch, whatever a local repository has checked out.
pub fn tip(config: &Config, repository: &Repository) -> Result<Commit> {
    match repository.tips(&config.project.branch)?.into_iter().next() {
        Some(tip) => Ok(tip),
        None => commit(config, repository, None),
    }
}

/// The commit that `name` means, or else the repository's default.
pub fn commit(config: &Config, repository: &Repository, name: Option<&str>) -> Result<Commit> {
    let project = config.place.key("project");
    let branch = format!("refs/heads/{}", config.project.branch);
    let default = if repository.is_local() { "HEAD" } else { &branch };

    let found = repository.resolve(name.unwrap_or(default))?;
    let mistake = || match name {
        Some(name) => project.key("repo").mistake(
            format!("unknown commit `{name}` in this repository"),
            "give a branch, a tag or a hash that it has; fetch or push first if it is new",
        ),
        None if repository.is_local() => {
            project.key("repo").mistake("this repository has no commit", "make one first")
        }
        None => project.key("branch").mistake(
            format!("the repository has no branch `{}`", config.project.branch),
            "set `branch` to one that it has",
        ),
    };
    Ok(found.ok_or_else(mistake)?)
}
