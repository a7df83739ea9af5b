//! The open pull requests.

use chrono::{DateTime, Utc};
use muster_protocol::{PullState, prose};
use schemars::JsonSchema;
use serde::Serialize;

use super::Paging;
use crate::{
    model::config::Config,
    store::{
        self, Db,
        github_polls::{self, Contact},
        pull_requests::{self, PullRequest},
    },
};

/// The latest first.
#[derive(Serialize, JsonSchema)]
pub struct PullRequests {
    pub pull_requests: Vec<PullRequest>,
    /// Why the list may not be what GitHub has.
    pub trouble: Option<String>,
    /// When GitHub last gave its own.
    pub checked_at: Option<DateTime<Utc>>,
    pub next: Option<i64>,
}

impl PullRequests {
    pub async fn load(db: &mut Db, config: &Config, paging: Paging) -> store::Result<Self> {
        let mut pull_requests = pull_requests::open(db).await?;
        pull_requests.retain(|pull| {
            pull.number <= paging.highest()
                && (pull.state != PullState::New || pull.reason.is_some())
        });
        let next = paging.cut(&mut pull_requests, |pull| pull.number);
        let contact = github_polls::contact(db).await?;
        let trouble = match config.github {
            Some(_) => trouble(&contact),
            None => {
                (!pull_requests.is_empty()).then(|| "the config no longer has `[github]`".into())
            }
        };
        Ok(Self { pull_requests, trouble, checked_at: contact.answered_at, next })
    }
}

fn trouble(contact: &Contact) -> Option<String> {
    match contact {
        Contact { paused_until: Some(until), .. } => {
            Some(format!("GitHub's rate limit lasts until {}", until.format("%R UTC")))
        }
        Contact { trouble: Some(trouble), .. } => Some(trouble.clone()),
        Contact { answered_at: None, .. } => Some("GitHub has not answered yet".into()),
        Contact { overdue_writes: 0, .. } => None,
        Contact { overdue_writes, .. } => Some(format!(
            "GitHub has not taken {}; see the coordinator's log",
            prose::count(overdue_writes, "update")
        )),
    }
}
