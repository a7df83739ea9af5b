//! From a change to a round that can be queued: the merge, and all that it will be compared with.

pub mod conflicts;
mod names;
mod request;

use globset::GlobSet;
use muster_protocol::{
    Commit, Trigger,
    replay::{BASE, CORPUS, HEAD},
};
use sqlx::PgPool;

use self::conflicts::Conflicts;
pub use self::{
    names::{named, named_base},
    request::Request,
};
use crate::{
    blocking,
    config::{self, Config, Host, Mistake, file_pattern, is_named},
    error::{Error, Result},
    git::{Merge, Repository},
    launch,
    plan::{
        Plan,
        change::{Change, Proof, Refs, Replay},
    },
    store::rounds::{NewRound, Planned, Purpose},
};

/// A change that merges.
pub struct Proposal {
    pub refs: Refs,
    pub merged: Commit,
    pub plan: Plan,
    repository: Repository,
    proof: Option<Graft>,
}

/// The base with the change's tests, before its tree is stored.
struct Graft {
    patterns: Vec<String>,
    files: Vec<String>,
    commit: Commit,
}

impl Proposal {
    pub async fn new(repository: &Repository, refs: Refs, plan: Plan) -> Result<Self> {
        let repository = repository.clone();
        blocking(move || {
            Ok(Self { merged: merge(&repository, &refs)?, refs, plan, repository, proof: None })
        })
        .await
    }

    async fn proving(mut self, patterns: Vec<String>) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(self);
        }
        if self.plan.cells_to_prove().next().is_none() {
            let message =
                "--prove runs the `run` scenarios that are not sets, and this round has none";
            return Err(Mistake::new(message, "choose a suite that runs the tests").into());
        }
        let globs: Result<Vec<_>, _> = patterns.iter().map(|it| file_pattern(it)).collect();
        let set = globs.and_then(GlobSet::new).map_err(|error| {
            Mistake::new(error.to_string(), "give --prove a pattern such as 'tests/**'")
        })?;
        blocking(move || {
            let (commit, files) =
                self.repository
                    .graft(&self.refs.base.commit, &self.merged, |file| set.is_match(file))?;
            if files.is_empty() {
                let message = format!(
                    "the change adds or alters no file that matches {}",
                    patterns.join(" or ")
                );
                let remedy =
                    "give --prove a pattern from the top of the repository, such as 'tests/**'";
                return Err(Mistake::new(message, remedy).into());
            }
            self.proof = Some(Graft { patterns, files, commit });
            Ok(self)
        })
        .await
    }

    /// Stores every tree that the round, or one that serves it, may need.
    pub async fn into_round(
        self,
        pool: &PgPool,
        config: &Config,
        trigger: Trigger,
    ) -> Result<NewRound> {
        let bundle = match &config.replay {
            Some(replay) => Some((replay, self.bundle(config, replay).await?)),
            None => None,
        };
        let Self { refs, merged, mut plan, repository, proof } = self;
        let mut db = pool.acquire().await?;

        launch::store_workspaces(&mut db, config, &plan).await?;
        let base = launch::source(&mut db, &repository, refs.base.commit.clone()).await?;
        let mut change = Change { refs, base, proof: None, replay: None };
        if let Some(Graft { patterns, files, commit }) = proof {
            let source = launch::source(&mut db, &repository, commit).await?;
            change.proof = Some(Proof { patterns, files, source });
        }
        if let Some((replay, commit)) = bundle {
            let source = launch::source(&mut db, &repository, commit).await?;
            change.replay = replaying_host(config, &plan, replay).map(|host| Replay {
                guard: replay.guard.clone(),
                host,
                source,
            });
        }

        let merged = launch::source(&mut db, &repository, merged).await?;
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
        Ok(NewRound { project: config.project.name.clone(), subject, planned })
    }

    async fn bundle(&self, config: &Config, replay: &config::Replay) -> Result<Commit> {
        let Some(corpus) =
            config.folder.join(&replay.corpus).canonicalize().ok().filter(|it| it.is_dir())
        else {
            let place = config.place.key("replay").key("corpus");
            let remedy = "name a folder of session logs, relative to this file";
            return Err(place.mistake("there is no such folder", remedy).into());
        };
        let (git, base, head) =
            (self.repository.clone(), self.refs.base.commit.clone(), self.merged.clone());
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
        None => plan.hosts.iter().min_by_key(|(_, host)| !host.required),
    };
    chosen.map(|(name, host)| (name.clone(), host.clone()))
}

fn merge(repository: &Repository, Refs { head, base, with, .. }: &Refs) -> Result<Commit> {
    let all: Vec<_> = [head].into_iter().chain(with).cloned().collect();
    let mut merged = base.commit.clone();
    for (index, next) in all.iter().enumerate() {
        match conflicts::merge(repository, &merged, next)? {
            Merge::Clean(commit) => merged = commit,
            Merge::Conflict { files } => {
                let found = Conflicts::among(repository, base, &all[..=index])?;
                return Err(Error::Conflict(found.or_of_all(&all[..=index], files)));
            }
        }
    }
    Ok(merged)
}
