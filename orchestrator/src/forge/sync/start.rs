//! From a pull request's head to its round, or to the reason why it gets none.

use std::sync::Arc;

use muster_protocol::{PullState, Trigger};
use muster_runner::runtime::blocking;

use super::{Syncer, Update};
use crate::{
    forge::{self, pull::Pull},
    git::{self, Repository},
    model::plan::{Plan, Selection, change::Refs},
    ops::{Error, ProjectSnapshot, Result, change, start::Draft},
    store::pull_requests::{self, PullRequest},
};

impl Syncer<'_> {
    pub(super) async fn start(
        &self,
        known: &PullRequest,
        pull: &Pull,
        suite: Option<&String>,
        is_ordered: bool,
    ) -> forge::Result<Update> {
        let messages = self.messages(&pull.head.commit);
        if !self.may_run(pull).await? {
            return Ok(match known.state == PullState::Held && pull.is_as(known) {
                true => Update::Unchanged,
                false => Update::Settled(PullState::Held, messages.held()),
            });
        }
        Ok(match self.prepare(pull, suite, is_ordered).await {
            Err(Error::Conflict(conflicts)) => {
                Update::Settled(PullState::Conflicting, messages.conflicting(&conflicts))
            }
            // These would only happen again.
            Err(error @ (Error::Input(_) | Error::Git(git::Error::Pack(_)))) => {
                tracing::warn!("pull request {} cannot be run: {}", pull.number, error.brief());
                Update::Settled(PullState::Refused, messages.refused(&error.brief()))
            }
            update => update?,
        })
    }

    async fn may_run(&self, pull: &Pull) -> forge::Result<bool> {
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

    async fn prepare(
        &self,
        pull: &Pull,
        suite: Option<&String>,
        is_ordered: bool,
    ) -> Result<Update> {
        let suite = suite.or(self.settings.suite.as_ref()).cloned();
        let plan = Plan::new(self.config, &Selection { suite, ..Selection::default() })?;
        let repository = self.repository(pull).await?;

        let (git, number) = (repository.clone(), pull.number);
        let (head, branch) = (pull.head.clone(), pull.base.clone());
        let merging = blocking(move || {
            if !git.has(&head.commit) {
                git.fetch_pull(number)?;
            }
            // It is this commit that was approved, and not whatever the ref has moved to.
            if !git.has(&head.commit) {
                let moved = format!("refs/pull/{number}/head is not at {}", head.commit);
                return Err(Error::Outside(moved));
            }
            let base = change::named_base(&git, None, &branch)?;
            let refs = Refs { head, base, with: Vec::new(), pull_request: Some(number) };
            let merge = change::Merge::of(&git, refs)?;
            Ok((git.changed_files(&merge.refs.base.commit, &merge.commit)?, merge))
        });
        let (files, merge) = merging.await?;
        if !is_ordered && !self.settings.watches_any(&files) {
            let writes = self.messages(&pull.head.commit).unaffected();
            return Ok(Update::Settled(PullState::Unaffected, writes));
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
