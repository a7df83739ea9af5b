//! What a bisection is asked.

use clap::Args;
use muster_protocol::{Commit, measure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        config::{Config, Mistake, choose_from},
        plan::{Plan, Selection},
    },
    ops::{ProjectSnapshot, error::Result},
    report::regressions::Regression,
};

/// As the arguments of `muster bisect`.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BisectionRequest {
    /// The scenario whose pass rate fell, the task set whose score did, or one case as `SET[ID]`
    pub scenario: String,
    /// A commit from before the fall
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub good: String,
    /// A commit from after it
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub bad: String,
    /// The hosts to run on. With none, those of its open regression, or else all
    #[arg(long = "host", value_name = "NAME")]
    #[serde(default)]
    pub hosts: Vec<String>,
    /// Find where this measure of the scenario got worse, and not where its pass rate fell
    #[arg(long, value_name = "NAME")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
}

/// A request that has no mistake.
pub struct Question {
    pub project: ProjectSnapshot,
    pub scenario: String,
    pub hosts: Vec<String>,
    pub measure: Option<String>,
    /// Of all that it may run.
    pub plan: Plan,
    /// From the good one to the bad one.
    pub(super) commits: Vec<Commit>,
}

impl Question {
    pub fn new(project: ProjectSnapshot, request: BisectionRequest) -> Result<Self> {
        let BisectionRequest { scenario, good, bad, hosts, measure } = request;
        if let Some(name) = measure.as_ref().filter(|name| !measure::is_name(name)) {
            return Err(Mistake::unknown("measure", name, measure::BUILT_IN).into());
        }
        let [first, last] = [&good, &bad].map(|name| project.commit(Some(name)));
        let commits = project.repository.line(&first?, &last?)?.ok_or_else(|| {
            let message = format!("`{good}` does not come before `{bad}`");
            Mistake::new(message, "give --good an earlier commit on the same branch")
        })?;
        let plan = plan(&project.config, vec![scenario.clone()], hosts.clone())?;
        let [scenario] = <[_; 1]>::try_from(plan.selection.scenarios.clone()).map_err(|names| {
            let message =
                format!("a bisection follows one scenario, and `{scenario}` matches more");
            Mistake::new(message, choose_from(&scenario, names))
        })?;
        Ok(Self { project, scenario, hosts, measure, plan, commits })
    }

    pub fn about(
        project: ProjectSnapshot,
        regression: Regression,
        hosts: Vec<String>,
    ) -> Result<Self> {
        let Regression { scenario, good, bad, .. } = regression;
        let (good, bad) = (good.to_string(), bad.to_string());
        Self::new(project, BisectionRequest { scenario, good, bad, hosts, measure: None })
    }

    /// The good commit and the bad one.
    pub fn ends(&self) -> [&Commit; 2] {
        [&self.commits[0], &self.commits[self.commits.len() - 1]]
    }
}

pub(super) fn plan(config: &Config, scenarios: Vec<String>, hosts: Vec<String>) -> Result<Plan> {
    Ok(Plan::new(config, &Selection { hosts, scenarios, ..Selection::default() })?)
}
