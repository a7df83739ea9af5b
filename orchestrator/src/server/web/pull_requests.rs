//! The page of pull requests, and of other changes.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::State;
use muster_protocol::{PullState, Verdict, prose};

use super::{Frame, Page, html, show};
use crate::{
    report::{
        Paging,
        pull_requests::PullRequests,
        rounds::{ListedRound, Rounds},
    },
    server::api::{App, extract::Query},
    store::{
        conflicting_changes::{self, ConflictingChange},
        pull_requests::PullRequest,
        rounds::Listing,
    },
};

const LISTED_CHANGES: u16 = 10;

#[derive(Template)]
#[template(path = "pull_requests.html")]
struct PullRequestsPage {
    frame: Frame,
    /// Where people see the repository, if the config has one on GitHub.
    repository: Option<String>,
    list: PullRequests,
    /// Newest first.
    changes: Vec<Change>,
}

enum Change {
    Ran(Box<ListedRound>),
    Conflicting(ConflictingChange),
}

pub(super) async fn page(app: State<App>, frame: Frame, Query(paging): Query<Paging>) -> Page {
    let (config, mut db) = (app.config()?, app.coordinator.db().await?);
    let latest = Paging::default().usually(LISTED_CHANGES);
    let rounds = Rounds::load(&mut db, Listing::OffBranch, latest).await?.rounds;
    let conflicting = conflicting_changes::newest(&mut db, LISTED_CHANGES.into()).await?;
    let mut changes = Vec::from_iter(rounds.into_iter().map(Box::new).map(Change::Ran));
    changes.extend(conflicting.into_iter().map(Change::Conflicting));
    changes.sort_by_key(|change| match change {
        Change::Ran(round) => Reverse(round.heading.created_at),
        Change::Conflicting(change) => Reverse(change.created_at),
    });
    changes.truncate(LISTED_CHANGES.into());
    html(&PullRequestsPage {
        frame,
        repository: config.github.as_ref().map(|github| web_address(&github.api_url, &github.repo)),
        list: PullRequests::load(&mut db, &config, paging).await?,
        changes,
    })
}

/// GitHub's API is at `api.` before its own name, or on an Enterprise Server at `/api/v3`.
fn web_address(api_url: &str, repo: &str) -> String {
    let api_url = api_url.trim_end_matches('/');
    let site = api_url
        .strip_suffix("/api/v3")
        .map_or_else(|| api_url.replacen("//api.", "//", 1), Into::into);
    format!("{site}/{repo}")
}

impl PullRequest {
    fn word(&self) -> &'static str {
        self.verdict
            .filter(|_| self.state == PullState::Judged)
            .map_or(self.state.as_str(), Verdict::as_str)
    }

    /// Why it has no verdict, where the word alone would not say.
    fn why(&self) -> Option<&str> {
        self.explanation.as_deref().or(match self.state {
            PullState::Held => Some("it waits for an operator's approval"),
            PullState::Unaffected => Some("it changes no file that `github.paths` watches"),
            // An earlier release kept no explanation.
            PullState::Ignored => Some("it is a draft, or its labels leave it out"),
            PullState::Conflicting => Some("it does not merge with its base"),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_found_beside_its_api() {
        assert_eq!(web_address("https://api.github.com", "a/b"), "https://github.com/a/b");
        assert_eq!(web_address("https://api.example/api/v3/", "a/b"), "https://api.example/a/b");
    }
}
