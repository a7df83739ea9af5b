//! The parts of GitHub's answers that Muster reads.

use muster_protocol::{Commit, Digest};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Pull {
    pub number: i64,
    pub state: String,
    pub title: String,
    /// None once the account is gone.
    pub user: Option<User>,
    #[serde(default)]
    pub draft: bool,
    pub labels: Vec<Label>,
    pub head: Branch,
    pub base: Branch,
    pub updated_at: String,
}

impl Pull {
    /// Changes with all that could change what becomes of it, even within one second.
    pub fn stamp(&self) -> String {
        let Self { updated_at, head, base, draft, .. } = self;
        let facts = serde_json::json!([updated_at, head.sha, base.name, draft, self.label_names()]);
        format!("{:.16}", Digest::of(facts.to_string()))
    }

    pub fn label_names(&self) -> Vec<&str> {
        self.labels.iter().map(|label| &*label.name).collect()
    }

    /// One whose repository has been deleted was a fork.
    pub fn is_from_fork(&self) -> bool {
        self.head
            .repo
            .as_ref()
            .zip(self.base.repo.as_ref())
            .is_none_or(|(head, base)| head.id != base.id)
    }
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
}

#[derive(Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Commit,
    pub repo: Option<Repo>,
}

#[derive(Deserialize)]
pub struct Repo {
    pub id: i64,
    pub clone_url: String,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: i64,
    pub user: Option<User>,
    #[serde(default)]
    pub body: String,
    /// It ends in the number of the issue or pull request.
    pub issue_url: String,
}

#[derive(Deserialize)]
pub struct Permission {
    /// Finer roles are given as the nearest of `admin`, `write`, `read` and `none`.
    pub permission: String,
}

/// A repository, as far as it tells what the token may do.
#[derive(Deserialize)]
pub struct Access {
    pub permissions: Option<Permissions>,
}

#[derive(Deserialize)]
pub struct Permissions {
    pub push: bool,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pull_request_whose_repository_and_author_are_gone_is_from_a_fork() {
        let branch = |repo| json!({"ref": "main", "sha": "a".repeat(40), "repo": repo});
        let pull = json!({
            "number": 7, "state": "open", "title": "", "user": null, "labels": [], "updated_at": "",
            "head": branch(json!(null)), "base": branch(json!({"id": 1, "clone_url": ""})),
        });
        assert!(serde_json::from_value::<Pull>(pull).unwrap().is_from_fork());
    }
}
