//! The routes that list pull requests and approve their commits.

use axum::{
    Json, Router,
    extract::{State, rejection::JsonRejection},
    http::StatusCode,
    routing::{get, post},
};
use muster_protocol::{Commit, PullState};
use serde::{Deserialize, Serialize};

use super::{ApiError, App, InPath};
use crate::store::pull_requests::{self, PullRequest};

#[derive(Serialize)]
struct Open {
    pull_requests: Vec<PullRequest>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    commit: Commit,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/v1/pull-requests", get(list))
        .route("/api/v1/pull-requests/{number}/approve", post(approve))
}

async fn list(State(app): State<App>) -> Result<Json<Open>, ApiError> {
    let mut open = pull_requests::open(&mut *app.coordinator.db().await?).await?;
    open.retain(|pull| pull.state != PullState::New || pull.trouble.is_some());
    Ok(Json(Open { pull_requests: open }))
}

async fn approve(
    State(app): State<App>,
    number: InPath<i64>,
    approval: Result<Json<Approval>, JsonRejection>,
) -> Result<StatusCode, ApiError> {
    let (number, Json(Approval { commit })) = (number?.0, approval?);
    let mut tx = app.coordinator.pool().begin().await?;
    let pull = pull_requests::get(&mut tx, number).await?;
    let pull =
        pull.ok_or_else(|| ApiError::not_found(format!("there is no pull request {number}")))?;
    if pull.head.as_ref() != Some(&commit) {
        let message =
            format!("{} is not its head; read the new one, and approve that", commit.short());
        return Err(ApiError::new(StatusCode::CONFLICT, "not_the_head", message));
    }
    pull_requests::approve(&mut tx, number, &commit, None).await?;
    pull_requests::hint(&mut tx, number).await?;
    tx.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
