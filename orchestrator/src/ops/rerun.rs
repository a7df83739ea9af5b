//! Drafts a round like an earlier one.

use std::num::NonZeroU32;

use muster_protocol::RoundNumber;
use muster_runner::runtime::blocking;
use sqlx::PgPool;

use super::{
    Error, Project, ProjectSnapshot, Result,
    compare::CompareRequest,
    start::{Draft, QualificationRequest, RoundRequest, Target},
};
use crate::{
    git::{self, Repository},
    model::{
        plan::{Selection, change::Change, compare::CompareTerms},
        purpose::Purpose,
        round::Planned,
    },
    store::{self, pull_requests, rounds},
};

impl Draft {
    /// The same commits and selection, wherever their names have moved to. It is under today's
    /// config, since a change to that is a common reason to try again.
    pub async fn rerun(project: &Project, pool: &PgPool, round: RoundNumber) -> Result<Self> {
        let Planned { commit, plan, purpose, .. } =
            match rounds::planned(&mut *pool.acquire().await?, round).await {
                Err(store::Error::RowNotFound) => return Err(Error::no_round(round)),
                planned => planned?,
            };
        if purpose == Purpose::Try {
            return Err(Error::only_tried(round));
        }
        let commit = Some(commit.to_string());
        if let Some(CompareTerms { contenders, margin, max_runs }) = plan.compare {
            let Selection { suite, scenarios, cases, repeat, .. } = plan.selection;
            let (margin, max_runs) = (Some(margin), NonZeroU32::new(max_runs));
            let request = CompareRequest {
                contenders,
                commit,
                suite,
                scenarios,
                cases,
                repeat,
                margin,
                max_runs,
            };
            return Self::compare(project, request).await;
        }
        let Some(Change { refs, proof, .. }) = plan.change else {
            let Selection { suite, hosts, scenarios, cases, repeat } = plan.selection;
            let request = RoundRequest { commit, suite, hosts, scenarios, cases, repeat };
            return Self::round(project, request).await;
        };
        let request = QualificationRequest {
            head: refs.head.commit.to_string(),
            base: Some(refs.base.commit.to_string()),
            with: refs.with.iter().map(|named| named.commit.to_string()).collect(),
            prove: proof.map(|proof| proof.patterns).unwrap_or_default(),
            ..Default::default()
        };
        let snapshot = with_commits_of(project, pool, refs.pull_request);
        let mut draft =
            Self::of_change(project, snapshot, request.selecting(plan.selection)).await?;
        if let Target::Merge(_, again, merge) = &mut draft.target {
            draft.pull_request_round = refs.pull_request.map(|_| round);
            (again.from_fork, merge.refs) = (plan.from_fork, refs);
        }
        Ok(draft)
    }
}

/// A checkout on this machine lacks a pull request's commits, which were fetched from GitHub.
async fn with_commits_of(
    project: &Project,
    pool: &PgPool,
    pull: Option<i64>,
) -> Result<ProjectSnapshot> {
    let (config, state) = (project.config(), project.state.clone());
    let pull = match pull.filter(|_| !git::is_url(&config.project.repo)) {
        Some(number) => pull_requests::get(&mut *pool.acquire().await?, number).await?,
        None => None,
    };
    let Some(url) = pull.and_then(|pull| pull.clone_url) else { return project.snapshot().await };
    let repository = blocking(move || Repository::unfetched(None, &url, &state, &state)).await?;
    Ok(ProjectSnapshot { config, repository })
}
