//! What a search is asked.

use muster_protocol::{Commit, Trigger};

use crate::{
    config::{Config, Mistake},
    error::Result,
    git::Repository,
    launch,
    plan::{Plan, Selection},
};

pub struct Question<'a> {
    pub config: &'a Config,
    pub repository: &'a Repository,
    /// A scenario, a task set, or one case as `SET[ID]`.
    pub scenario: &'a str,
    /// With none, those of the scenario's open regression, or else all.
    pub hosts: &'a [String],
    /// As [`Repository::line`] gives them.
    pub commits: Vec<Commit>,
    pub trigger: Trigger,
}

impl Question<'_> {
    /// The commits from one ref to the other, as a user names them.
    pub fn line(
        config: &Config,
        repository: &Repository,
        [good, bad]: [&str; 2],
    ) -> Result<Vec<Commit>> {
        let [first, last] = [good, bad].map(|name| launch::commit(config, repository, Some(name)));
        repository.line(&first?, &last?)?.ok_or_else(|| {
            let message = format!("`{good}` does not come before `{bad}`");
            Mistake::new(message, "give --good an earlier commit on the same branch").into()
        })
    }

    /// The good commit and the bad one.
    pub fn ends(&self) -> [&Commit; 2] {
        [&self.commits[0], &self.commits[self.commits.len() - 1]]
    }

    pub fn plan(&self, hosts: &[String]) -> Result<Plan> {
        self.plan_of(vec![self.scenario.into()], hosts.to_vec())
    }

    pub(super) fn plan_of(&self, scenarios: Vec<String>, hosts: Vec<String>) -> Result<Plan> {
        Ok(Plan::new(self.config, &Selection { hosts, scenarios, ..Selection::default() })?)
    }
}
