//! The project at one moment: the config that is in force, and the repository as it was fetched.

use std::{path::Path, sync::Arc};

use muster_protocol::{Commit, Trigger, prose};
use muster_runner::runtime::blocking;
use sqlx::PgPool;

use super::{Result, forks, ownership, trees};
use crate::{
    git::{self, Repository},
    model::{
        config::Config,
        plan::{Plan, change::Source},
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::{histories, repository_marks},
};

#[derive(Clone)]
pub struct ProjectSnapshot {
    pub config: Arc<Config>,
    pub repository: Repository,
}

impl ProjectSnapshot {
    /// Fetches the repository, if it is a URL.
    pub async fn open(config: Arc<Config>, state: &Path) -> Result<Self> {
        let (repo, base, state) =
            (config.project.repo.clone(), config.folder.clone(), state.to_owned());
        match blocking(move || Repository::open(&repo, &base, &state)).await {
            Err(git::Error::Refused(cause)) => {
                let place = config.place.key("project").key("repo");
                let remedy = "give the URL of a git repository, or its path relative to this file";
                Err(place.mistake(format!("cannot read the repository: {cause}"), remedy).into())
            }
            opened => Ok(Self { repository: opened?, config }),
        }
    }

    /// The tip of the branch, whatever a local repository has checked out.
    pub fn tip(&self) -> Result<Commit> {
        let tips = self.repository.tips(&self.config.project.branch)?;
        tips.into_iter().next().map_or_else(|| self.commit(None), Ok)
    }

    /// The commit that `name` means, or else the repository's default.
    pub fn commit(&self, name: Option<&str>) -> Result<Commit> {
        let Self { config, repository } = self;
        let project = config.place.key("project");
        let branch = format!("refs/heads/{}", config.project.branch);
        let default = if repository.is_local() { "HEAD" } else { &branch };

        let found = repository.resolve(name.unwrap_or(default))?;
        let mistake = || match name {
            Some(name) => project.key("repo").mistake(
                unknown_commit(name),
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

    /// Stores what hosts will need for a round on the commit, and finds its place on the branch.
    pub(super) async fn new_round(
        &self,
        pool: &PgPool,
        commit: Commit,
        mut plan: Plan,
        purpose: Purpose,
        trigger: Trigger,
    ) -> Result<NewRound> {
        let Self { config, repository } = self;
        let mut db = pool.acquire().await?;
        let marks = ownership::check(&mut db, self).await?;
        forks::screen(repository, &commit, || self.tip(), &mut plan)?;
        let Source { commit, subject, tree } = trees::source(&mut db, repository, commit).await?;
        trees::store_folders(&mut db, config, &plan).await?;
        repository_marks::insert(&mut db, &marks).await?;
        // The user's repository does not have the commit of its working tree.
        let known = if purpose == Purpose::Try { &self.commit(None)? } else { &commit };
        let lineage = repository.lineage(known, &config.project.branch)?;
        let feeds_history = lineage.is_on_branch && purpose == Purpose::Qualification;
        let at_tip = feeds_history && lineage.is_tip;
        if at_tip {
            histories::follow_tip(&mut db, lineage.depth).await?;
        }
        let depth = lineage.depth;
        Ok(NewRound {
            project: config.project.name.clone(),
            subject,
            parent: if feeds_history { repository.resolve(&format!("{commit}^"))? } else { None },
            planned: Planned { commit, tree, plan, purpose, trigger, depth, feeds_history, at_tip },
        })
    }
}

pub(super) fn unknown_commit(name: &str) -> String {
    format!("unknown commit `{}` in this repository", prose::clip(name.chars(), 200))
}
