//! From a change to a round that can be queued: the merge, and all that it will be compared with.

pub mod conflicts;

use std::num::NonZeroU32;

use globset::{Glob, GlobBuilder, GlobSet};
use muster_protocol::{
    Commit, Trigger,
    replay::{BASE, CORPUS, HEAD},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use self::conflicts::Conflicts;
use crate::{
    blocking,
    config::{self, Config, Host, Mistake, is_named},
    error::{Error, Result},
    git::{Merge, Repository},
    launch,
    plan::{
        Plan, Selection,
        change::{Change, Named, Proof, Refs, Replay},
    },
    store::rounds::{NewRound, Planned, Purpose},
};

/// As the arguments of `muster qualify`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "QualificationRequest")]
pub struct Request {
    pub head: String,
    pub base: Option<String>,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub prove: Vec<String>,
    pub suite: Option<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub scenarios: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

impl Request {
    /// The same commits again, wherever their names have moved to.
    pub fn again(plan: &Plan) -> Option<Self> {
        let Change { refs, proof, .. } = plan.change.as_ref()?;
        let Selection { suite, hosts, scenarios, repeat } = plan.selection.clone();
        Some(Self {
            head: refs.head.commit.to_string(),
            base: Some(refs.base.commit.to_string()),
            with: refs.with.iter().map(|named| named.commit.to_string()).collect(),
            prove: proof.iter().flat_map(|proof| proof.patterns.clone()).collect(),
            suite,
            hosts,
            scenarios,
            repeat,
        })
    }

    /// Finds every mistake and conflict that there is, and needs no database for it.
    pub async fn propose(self, config: &Config, repository: &Repository) -> Result<Proposal> {
        let Self { head, base, with, prove, suite, hosts, scenarios, repeat } = self;
        let plan = Plan::new(config, &Selection { suite, hosts, scenarios, repeat })?;
        let (git, branch) = (repository.clone(), config.project.branch.clone());
        let refs = blocking(move || -> Result<Refs> {
            Ok(Refs {
                head: named(&git, &head)?,
                base: named_base(&git, base.as_deref(), &branch)?,
                with: with.iter().map(|name| named(&git, name)).collect::<Result<_>>()?,
                pull_request: None,
            })
        });
        Proposal::new(repository, refs.await?, plan).await?.proving(prove).await
    }
}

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
            let message = "--prove runs the `run` scenarios, and this round has none";
            return Err(Mistake::new(message, "choose a suite that runs the tests").into());
        }
        let set = patterns
            .iter()
            .map(|pattern| glob(pattern))
            .collect::<Result<Vec<_>, _>>()
            .and_then(GlobSet::new);
        let set = set.map_err(|error| {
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
    let (all, mut merged) =
        (Vec::from_iter([head].into_iter().chain(with).cloned()), base.commit.clone());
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

/// A pattern for files, in which `*` stays within a folder.
pub fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

pub fn named(repository: &Repository, name: &str) -> Result<Named> {
    let pull = name.strip_prefix("refs/pull/").and_then(|rest| rest.strip_suffix("/head"));
    if let Some(number) =
        pull.and_then(|number| number.parse().ok()).filter(|_| !repository.is_local())
    {
        repository.fetch_pull(number).map_err(|cause| {
            Mistake::new(
                format!("cannot fetch `{name}`: {cause}"),
                "check the pull request's number",
            )
        })?;
    }
    let unknown = || {
        let remedy = "give a branch, a tag or a hash that it has; fetch or push first if it is new";
        Mistake::new(format!("unknown commit `{name}` in this repository"), remedy)
    };
    Ok(Named { name: name.to_owned(), commit: repository.resolve(name)?.ok_or_else(unknown)? })
}

/// With no `name`, the tip of the branch, which a checkout made for CI may have only as the remote's.
pub fn named_base(repository: &Repository, name: Option<&str>, branch: &str) -> Result<Named> {
    if let Some(name) = name {
        return named(repository, name);
    }
    for full in [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")] {
        if let Some(commit) = repository.resolve(&full)? {
            return Ok(Named { name: branch.to_owned(), commit });
        }
    }
    Err(Mistake::new(
        format!("the repository has no branch `{branch}`"),
        "name the base with --base",
    )
    .into())
}
