//! From a pull request's head to its round, or to the reason why it gets none.

use muster_protocol::{PullState, Trigger};
use url::Url;

use super::{Course, Look};
use crate::{
    blocking,
    error::{Error, Result},
    git::{self, Login, Repository},
    github::payloads::Pull,
    plan::{
        Plan, Selection,
        change::{Named, Refs},
    },
    qualify::{self, Proposal},
    store::pull_requests::{self, PullRequest},
};

impl Look<'_> {
    /// A run that `is_ordered` goes past the filter on paths, but not past the need for approval.
    pub(super) async fn start(
        &self,
        known: &PullRequest,
        pull: &Pull,
        suite: Option<&String>,
        is_ordered: bool,
    ) -> Result<Course> {
        let messages = self.messages(&pull.head.sha);
        if !self.may_run(pull).await? {
            let is_told = known.state == PullState::Held
                && known.head.as_ref() == Some(&pull.head.sha)
                && known.base == pull.base.name;
            return Ok(if is_told {
                Course::Unchanged
            } else {
                Course::Settled(PullState::Held, messages.held())
            });
        }
        let refused = |error: Error| {
            tracing::warn!("pull request {} cannot be run: {}", pull.number, error.brief());
            Course::Settled(PullState::Refused, messages.refused(&error.brief()))
        };
        Ok(match self.prepare(pull, suite, is_ordered).await {
            Err(Error::Conflict(conflicts)) => {
                Course::Settled(PullState::Conflicting, messages.conflicting(&conflicts))
            }
            // These would only happen again.
            Err(error @ (Error::Input(_) | Error::Git(git::Error::Pack(_)))) => refused(error),
            course => course?,
        })
    }

    async fn may_run(&self, pull: &Pull) -> Result<bool> {
        if pull_requests::is_approved(&mut *self.pool.acquire().await?, pull.number, &pull.head.sha)
            .await?
        {
            return Ok(true);
        }
        match pull.user.as_ref().filter(|_| !pull.is_from_fork()) {
            Some(author) => Ok(self.client.may_write(&author.login).await?),
            None => Ok(false),
        }
    }

    async fn prepare(
        &self,
        pull: &Pull,
        suite: Option<&String>,
        is_ordered: bool,
    ) -> Result<Course> {
        let suite = suite.or(self.settings.suite.as_ref()).cloned();
        let plan = Plan::new(self.config, &Selection { suite, ..Selection::default() })?;
        let repository = self.repository(pull).await?;

        let (git, number, branch) = (repository.clone(), pull.number, pull.base.name.clone());
        let head = Named { name: pull.head.name.clone(), commit: pull.head.sha.clone() };
        let refs = blocking(move || {
            if !git.has(&head.commit) {
                git.fetch_pull(number)?;
            }
            // It is this commit that was approved, and not whatever the ref has moved to.
            if !git.has(&head.commit) {
                return Err(Error::Outside(format!(
                    "refs/pull/{number}/head is not at {}",
                    head.commit
                )));
            }
            let base = qualify::named_base(&git, None, &branch)?;
            Ok(Refs { head, base, with: Vec::new(), pull_request: Some(number) })
        });
        let proposal = Proposal::new(&repository, refs.await?, plan).await?;

        let (base, merged) = (proposal.refs.base.commit.clone(), proposal.merged.clone());
        let files = blocking(move || repository.changed_files(&base, &merged)).await?;
        if !is_ordered && !self.settings.watches_any(&files) {
            return Ok(Course::Settled(
                PullState::Unaffected,
                self.messages(&pull.head.sha).unaffected(),
            ));
        }
        Ok(Course::Round(Box::new(
            proposal.into_round(self.pool, self.config, Trigger::PullRequest).await?,
        )))
    }

    /// A checkout on this machine has neither the pull request nor, perhaps, the latest base.
    pub(super) async fn repository(&self, pull: &Pull) -> Result<Repository> {
        let on_github = pull.base.repo.as_ref().map(|repo| repo.clone_url.clone());
        // For the whole host, since `project.repo` may be spelled otherwise, as without `.git`.
        let login = on_github.as_deref().and_then(|url| Url::parse(url).ok()).map(|url| Login {
            url: url.origin().ascii_serialization(),
            token: self.client.token.clone(),
        });
        let url = [Some(self.config.project.repo.clone()), on_github]
            .into_iter()
            .flatten()
            .find(|it| git::is_url(it));
        let url =
            url.ok_or_else(|| Error::Outside("GitHub gives no URL to fetch from".to_owned()))?;
        let state = self.state.to_owned();
        Ok(blocking(move || Repository::open_as(login, &url, &state, &state)).await?)
    }
}
