//! The open pull requests.

use muster_protocol::PullState;
use schemars::JsonSchema;
use serde::Serialize;

use super::Paging;
use crate::store::{
    self, Db,
    pull_requests::{self, PullRequest},
};

/// The latest first.
#[derive(Serialize, JsonSchema)]
pub struct PullRequests {
    pub pull_requests: Vec<PullRequest>,
    pub next: Option<i64>,
}

impl PullRequests {
    pub async fn load(db: &mut Db, paging: Paging) -> store::Result<Self> {
        let mut pull_requests = pull_requests::open(db).await?;
        pull_requests.retain(|pull| {
            pull.number <= paging.highest()
                && (pull.state != PullState::New || pull.reason.is_some())
        });
        let next = paging.cut(&mut pull_requests, |pull| pull.number);
        Ok(Self { pull_requests, next })
    }
}
