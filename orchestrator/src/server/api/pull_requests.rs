//! The routes that list pull requests and approve their commits.

use axum::{Json, extract::State, response::NoContent};
use muster_protocol::Commit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Body, Path, Query},
};
use crate::{
    report::{Paging, pull_requests::PullRequests},
    store::{self, pull_requests},
};

#[derive(Deserialize, JsonSchema)]
pub struct OfPullRequest {
    number: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    commit: Commit,
}

pub async fn list(app: State<App>, Query(paging): Query<Paging>) -> Answer<Json<PullRequests>> {
    Ok(Json(PullRequests::load(&mut *app.coordinator.db().await?, &*app.config()?, paging).await?))
}

pub async fn approve(
    app: State<App>,
    Path(OfPullRequest { number }): Path<OfPullRequest>,
    Body(Approval { commit }): Body<Approval>,
) -> Answer<NoContent> {
    let mut tx = store::begin(app.pool()).await?;
    let pull = pull_requests::get(&mut tx, number).await?;
    let pull =
        pull.ok_or_else(|| ApiError::not_found(format!("there is no pull request {number}")))?;
    if pull.head.as_ref() != Some(&commit) {
        let message =
            format!("{} is not its head; read the new one, and approve that", commit.short());
        return Err(ApiError::conflict("not_the_head", message));
    }
    pull_requests::approve(&mut tx, number, &commit, None).await?;
    pull_requests::hint(&mut tx, number).await?;
    tx.commit().await?;
    Ok(NoContent)
}
