//! From a pull request's head to its round, or to the reason why it gets none.

use std::sync::Arc;

use muster_protocol::{Commit, PullState, Trigger};
use muster_runner::runtime::blocking;

use super::{Syncer, Update};
use crate::{
    forge::{self, pull::Pull},
    git::{self, Repository},
    model::plan::{
        Plan, Selection,
        change::{Named, Refs},
    },
    ops::{Error, ProjectSnapshot, Result, change, start::Draft},
    store::pull_requests::{self, PullRequest},
};

/// What to make a round of.
pub(super) struct Order<'a> {
    pub pull: &'a Pull,
    /// The pull request's own, or that of its place in the merge queue.
    pub head: &'a Named,
    /// With none, that of the config.
    pub suite: Option<&'a String>,
    /// Whether it goes past the filter on paths.
    pub is_ordered: bool,
    /// The head counts as a fork's if it has any of these in its history.
    pub forks: Vec<Commit>,
}

impl<'a> Order<'a> {
    pub fn of(pull: &'a Pull, suite: Option<&'a String>, is_ordered: bool) -> Self {
        let forks = Vec::from_iter(pull.is_from_fork.then(|| pull.head.commit.clone()));
        Self { pull, head: &pull.head, suite, is_ordered, forks }
    }
}

impl Syncer<'_> {
    pub(super) async fn start(
        &self,
        known: &PullRequest,
        order: Order<'_>,
    ) -> forge::Result<Update> {
        let pull = order.pull;
        if self.may_run(pull).await? {
            return self.round_for(order).await;
        }
        Ok(match known.state == PullState::Held && pull.is_as(known) {
            true => Update::Unchanged,
            false => {
                Update::Settled(PullState::Held, None, self.messages(&pull.head.commit).held())
            }
        })
    }

    /// For a head that may run.
    pub(super) async fn round_for(&self, order: Order<'_>) -> forge::Result<Update> {
        let (number, messages) = (order.pull.number, self.messages(&order.head.commit));
        Ok(match self.prepare(order).await {
            Err(Error::Conflict(conflicts)) => {
                let writes = messages.conflicting(&conflicts);
                Update::Settled(
                    PullState::Conflicting,
                    Some(format!("it does not merge: {conflicts}")),
                    writes,
                )
            }
            // It would only happen again.
            Err(error @ Error::Input(_)) => {
                tracing::warn!("pull request {number} cannot be run: {}", error.brief());
                Update::Settled(
                    PullState::Refused,
                    Some(error.brief()),
                    messages.refused(&error.brief()),
                )
            }
            update => update?,
        })
    }

    pub(super) async fn may_run(&self, pull: &Pull) -> forge::Result<bool> {
        let mut db = self.pool.acquire().await?;
        if pull_requests::is_approved(&mut db, pull.number, &pull.head.commit).await? {
            return Ok(true);
        }
        drop(db);
        match pull.author.as_ref().filter(|_| !pull.is_from_fork) {
            Some(author) => Ok(self.client.may_write(author).await?),
            None => Ok(false),
        }
    }

    async fn prepare(&self, order: Order<'_>) -> Result<Update> {
        let Order { pull, head: wanted, suite, is_ordered, forks } = order;
        let suite = suite.or(self.settings.suite.as_ref()).cloned();
        let mut plan = Plan::new(self.config, &Selection { suite, ..Selection::default() })?;
        let repository = self.repository(pull).await?;

        let (git, number) = (repository.clone(), pull.number);
        let (head, branch) = (wanted.clone(), pull.base.clone());
        let merging = blocking(move || {
            if !git.has(&head.commit) {
                git.fetch_pull(number)?;
            }
            // It is this commit that was approved, and not whatever the ref has moved to.
            if !git.has(&head.commit) {
                let moved = format!("the head of pull request {number} is not at {}", head.commit);
                return Err(Error::Outside(moved));
            }
            let from_fork = forks.iter().any(|fork| git.is_ancestor(fork, &head.commit));
            let base = change::named_base(&git, None, &branch)?;
            let refs = Refs { head, base, with: Vec::new(), pull_request: Some(number) };
            let merge = change::Merge::of(&git, refs)?;
            Ok((git.changed_files(&merge.refs.base.commit, &merge.commit)?, merge, from_fork))
        });
        let (files, merge, from_fork) = merging.await?;
        plan.from_fork = from_fork;
        if !is_ordered && !self.settings.watches_any(&files) {
            let writes = self.messages(&wanted.commit).unaffected();
            return Ok(Update::Settled(PullState::Unaffected, None, writes));
        }
        let project = ProjectSnapshot { config: Arc::clone(self.config), repository };
        let draft = Draft::of_merge(project, plan, merge);
        Ok(Update::Round(Box::new(draft.store(self.pool, Trigger::PullRequest).await?)))
    }

    /// A checkout on this machine has neither the pull request nor, perhaps, the latest base.
    pub(super) async fn repository(&self, pull: &Pull) -> Result<Repository> {
        let login = pull.clone_url.as_deref().and_then(|url| self.client.git_login(url));
        let mut urls = [&self.config.project.repo].into_iter().chain(&pull.clone_url);
        let none = || Error::Outside("GitHub gives no URL to fetch from".to_owned());
        let url = urls.find(|it| git::is_url(it)).cloned().ok_or_else(none)?;
        let state = self.state.to_owned();
        Ok(blocking(move || Repository::open_as(login, &url, &state, &state)).await?)
    }
}
