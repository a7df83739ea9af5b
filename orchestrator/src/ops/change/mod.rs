//! A change: its merge with the base, and all that its round will be compared with.

pub mod conflicts;
mod names;

pub use self::names::{named, named_base};
use globset::GlobSet;
use muster_protocol::{
    Commit, Trigger,
    replay::{BASE, CORPUS, HEAD},
};
use muster_runner::runtime::blocking;
use sqlx::PgPool;

use super::{
    ProjectSnapshot,
    error::{Error, Result},
    forks, ownership, trees,
};
use crate::{
    git::{self, Repository},
    model::{
        config::{self, Config, Host, Mistake, file_pattern, is_named},
        conflicts::{Conflict, Conflicts},
        plan::{
            Plan,
            change::{Change, Proof, Refs, Replay},
        },
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::repository_marks,
};

/// A change that merges.
pub struct Merge {
    pub refs: Refs,
    pub commit: Commit,
    proof: Option<Graft>,
}

/// The base with the change's tests, before its tree is stored.
struct Graft {
    patterns: Vec<String>,
    files: Vec<String>,
    commit: Commit,
}

impl Merge {
    /// It blocks.
    pub fn of(repository: &Repository, refs: Refs) -> Result<Self> {
        let all: Vec<_> = [&refs.head].into_iter().chain(&refs.with).cloned().collect();
        let mut commit = refs.base.commit.clone();
        for (index, next) in all.iter().enumerate() {
            match conflicts::merge(repository, &commit, next)? {
                git::Merge::Clean(merged) => commit = merged,
                git::Merge::Conflict { files } => {
                    let changes = &all[..=index];
                    let mut found = Conflicts::among(repository, &refs.base, changes)?;
                    // Three changes can conflict though no two of them do.
                    if found.conflicts.is_empty() {
                        let refs = changes.iter().map(|change| change.name.clone()).collect();
                        found.conflicts.push(Conflict { refs, files });
                    }
                    return Err(Error::Conflict(found));
                }
            }
        }
        Ok(Self { refs, commit, proof: None })
    }

    /// Has the changed files that match `patterns` tried on the base too. It blocks.
    pub(super) fn prove(&mut self, repository: &Repository, patterns: Vec<String>) -> Result<()> {
        let globs: Result<Vec<_>, _> = patterns.iter().map(|it| file_pattern(it)).collect();
        let set = globs.and_then(GlobSet::new).map_err(|error| {
            Mistake::new(error.to_string(), "give --prove a pattern such as 'tests/**'")
        })?;
        let (commit, files) =
            repository.graft(&self.refs.base.commit, &self.commit, |file| set.is_match(file))?;
        if files.is_empty() {
            let message =
                format!("the change adds or alters no file that matches {}", patterns.join(" or "));
            let remedy =
                "give --prove a pattern from the top of the repository, such as 'tests/**'";
            return Err(Mistake::new(message, remedy).into());
        }
        self.proof = Some(Graft { patterns, files, commit });
        Ok(())
    }

    /// Stores every tree that the round, or one of its sub-rounds, may need.
    pub(super) async fn into_round(
        self,
        project: &ProjectSnapshot,
        pool: &PgPool,
        mut plan: Plan,
        trigger: Trigger,
    ) -> Result<NewRound> {
        let ProjectSnapshot { config, repository } = project;
        let marks = ownership::check(&mut *pool.acquire().await?, project).await?;
        forks::screen(repository, &self.commit, || Ok(self.refs.base.commit.clone()), &mut plan)?;
        let bundle = match &config.replay {
            Some(replay) => Some((replay, self.bundle(project, replay).await?)),
            None => None,
        };
        let Self { refs, commit: merged, proof } = self;
        let mut db = pool.acquire().await?;

        trees::store_folders(&mut db, config, &plan).await?;
        let base = trees::source(&mut db, repository, refs.base.commit.clone()).await?;
        let mut change = Change { refs, base, proof: None, replay: None };
        if let Some(Graft { patterns, files, commit }) = proof {
            let source = trees::source(&mut db, repository, commit).await?;
            change.proof = Some(Proof { patterns, files, source });
        }
        if let Some((replay, commit)) = bundle {
            let source = trees::source(&mut db, repository, commit).await?;
            change.replay = replaying_host(config, &plan, replay).map(|host| Replay {
                guard: replay.guard.clone(),
                host,
                source,
            });
        }

        let merged = trees::source(&mut db, repository, merged).await?;
        repository_marks::insert(&mut db, &marks).await?;
        let subject = repository.subject(&change.refs.head.commit)?;
        let depth = repository.lineage(&change.base.commit, &config.project.branch)?.depth;
        plan.change = Some(change);
        let planned = Planned {
            commit: merged.commit,
            tree: merged.tree,
            plan,
            purpose: Purpose::Qualification,
            trigger,
            depth,
            feeds_history: false,
            at_tip: false,
        };
        Ok(NewRound { project: config.project.name.clone(), subject, parent: None, planned })
    }

    async fn bundle(&self, project: &ProjectSnapshot, replay: &config::Replay) -> Result<Commit> {
        let ProjectSnapshot { config, repository } = project;
        let Some(corpus) =
            config.folder.join(&replay.corpus).canonicalize().ok().filter(|it| it.is_dir())
        else {
            let place = config.place.key("replay").key("corpus");
            let remedy = "name a folder of session logs, relative to this file";
            return Err(place.mistake("there is no such folder", remedy).into());
        };
        let (git, base, head) =
            (repository.clone(), self.refs.base.commit.clone(), self.commit.clone());
        let message = format!("The guards of {} and {}", base.short(), head.short());
        Ok(blocking(move || {
            git.bundle(&[(BASE, &base), (HEAD, &head)], (CORPUS, &corpus), &message)
        })
        .await?)
    }
}

fn replaying_host(config: &Config, plan: &Plan, replay: &config::Replay) -> Option<(String, Host)> {
    let chosen = match &replay.host {
        Some(wanted) => config.hosts.iter().find(|(name, _)| is_named(name, wanted)),
        None => plan.hosts.iter().min_by_key(|(_, host)| (plan.bars(host), !host.required)),
    };
    chosen.map(|(name, host)| (name.clone(), host.clone()))
}
