//! A qualification as a command or the API asks for it.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Proposal, named, named_base};
use crate::{
    blocking,
    config::Config,
    error::Result,
    git::Repository,
    plan::{
        Plan, Selection,
        change::{Change, Refs},
    },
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
    // A `Selection`, spelled out: serde cannot both flatten it and refuse a misspelt key well.
    pub suite: Option<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub scenarios: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

impl Request {
    /// The same commits again, wherever their names have moved to.
    pub fn again(plan: &Plan) -> Option<Self> {
        let Change { refs, proof, .. } = plan.change.as_ref()?;
        let Selection { suite, hosts, scenarios, cases, repeat } = plan.selection.clone();
        Some(Self {
            head: refs.head.commit.to_string(),
            base: Some(refs.base.commit.to_string()),
            with: refs.with.iter().map(|named| named.commit.to_string()).collect(),
            prove: proof.iter().flat_map(|proof| proof.patterns.clone()).collect(),
            suite,
            hosts,
            scenarios,
            cases,
            repeat,
        })
    }

    /// Finds every mistake and conflict that there is, and needs no database for it.
    pub async fn propose(self, config: &Config, repository: &Repository) -> Result<Proposal> {
        let Self { head, base, with, prove, suite, hosts, scenarios, cases, repeat } = self;
        let plan = Plan::new(config, &Selection { suite, hosts, scenarios, cases, repeat })?;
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
