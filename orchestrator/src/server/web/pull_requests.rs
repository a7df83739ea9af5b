//! The page of pull requests, and of other changes.

use askama::Template;
use axum::extract::State;
use muster_protocol::{PullState, Verdict};

use super::{Frame, Page, html, show};
use crate::{
    report::{
        Paging,
        pull_requests::PullRequests,
        rounds::{Only, Rounds},
    },
    server::api::{App, extract::Query},
    store::pull_requests::PullRequest,
};

const LISTED_CHANGES: u16 = 10;

#[derive(Template)]
#[template(path = "pull_requests.html")]
struct PullRequestsPage {
    frame: Frame,
    /// Where people see the repository, if the config has one on GitHub.
    repository: Option<String>,
    list: PullRequests,
    changes: Rounds,
}

pub(super) async fn page(app: State<App>, frame: Frame, Query(paging): Query<Paging>) -> Page {
    let (config, mut db) = (app.config()?, app.coordinator.db().await?);
    let latest = Paging::default().usually(LISTED_CHANGES);
    html(&PullRequestsPage {
        frame,
        repository: config.github.as_ref().map(|github| web_address(&github.api_url, &github.repo)),
        list: PullRequests::load(&mut db, paging).await?,
        changes: Rounds::load(&mut db, Some(Only::OffBranch), latest).await?,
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
