//! Compares hosts or variants: what is asked for, and what a round says of them.

use std::num::NonZeroU32;

use clap::Args;
use muster_protocol::RoundNumber;
use muster_verdict::compare::DEFAULT_MARGIN;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::{Error, Result};
use crate::{
    engine::{contenders::Results, judging::Observations},
    model::{
        config::{Config, Mistake},
        plan::{Plan, Selection, compare::contenders},
    },
    report::compare::{HostComparison, Subject},
    store::rounds,
};

/// As the arguments of `muster compare`.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CompareRequest {
    /// Hosts, or variants such as laptop/q4. A host's name stands for all of its variants
    #[arg(value_name = "HOST")]
    pub contenders: Vec<String>,
    /// The commit to run [default: HEAD of a local repository, or else the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub commit: Option<String>,
    /// Run this suite [default: every scenario]
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Run only the scenarios that match, with `*` and `?`; may be repeated
    #[arg(long = "scenario", value_name = "PATTERN")]
    pub scenarios: Vec<String>,
    /// Run only the cases whose ids match; may be repeated
    #[arg(long = "case", value_name = "PATTERN", allow_hyphen_values = true)]
    pub cases: Vec<String>,
    /// Begin with this many runs of every case, which is the k of pass^k [default: 2, or more for few cases]
    #[arg(long, value_name = "K")]
    pub repeat: Option<NonZeroU32>,
    /// A difference of scores that is too small to matter [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    pub margin: Option<f64>,
    /// Give up after this many runs of each contender [default: 8 for each case, and at least 100]
    #[arg(long, value_name = "N")]
    pub max_runs: Option<NonZeroU32>,
}

impl CompareRequest {
    pub(super) fn plan(self, config: &Config) -> Result<Plan> {
        let Self { contenders: hosts, suite, scenarios, cases, repeat, .. } = self;
        let selection = Selection { suite, hosts, scenarios, cases, repeat };
        let margin = checked(self.margin.unwrap_or(DEFAULT_MARGIN))?;
        Ok(Plan::comparing(config, &selection, margin, self.max_runs)?)
    }
}

/// With no `names` or no `margin`, those that the round compared, or else all its hosts and the default.
pub async fn of_round(
    pool: &PgPool,
    number: RoundNumber,
    names: &[String],
    margin: Option<f64>,
) -> Result<HostComparison> {
    let mut db = pool.acquire().await?;
    let round = rounds::get(&mut db, number).await?.ok_or_else(|| Error::no_round(number))?;
    let planned = rounds::planned(&mut db, number).await?;
    let (plan, terms) = (&planned.plan, planned.plan.compare.as_ref());
    let all =
        terms.map_or_else(|| plan.hosts.keys().cloned().collect(), |it| it.contenders.clone());
    let hosts = &contenders(if names.is_empty() { &all } else { names }, all.iter())?;
    let margin = checked(margin.or(terms.map(|it| it.margin)).unwrap_or(DEFAULT_MARGIN))?;
    let chains = &plan.compared_chains(hosts)?;

    let observations = Observations::load(&mut db, number, &planned).await?;
    let results = &Results::load(&mut db, number, plan, &observations).await?;
    Ok(HostComparison::of(round, &Subject { plan, results, hosts, chains, margin }))
}

fn checked(margin: f64) -> Result<f64, Mistake> {
    (0.0..1.0).contains(&margin).then_some(margin).ok_or_else(|| {
        Mistake::new(
            format!("the margin {margin} is no share of the cases"),
            "for 5 points, give 0.05",
        )
    })
}
