//! The routes that read an attempt.

use axum::{Json, extract::State};
use muster_protocol::AttemptId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
};
use crate::report::{
    Paging,
    attempt::{PlacedAttempt, TestCases},
    timeline::{Focus, Timeline},
};

#[derive(Deserialize, JsonSchema)]
pub struct OfAttempt {
    pub attempt: AttemptId,
}

pub async fn attempt(app: &App, id: AttemptId) -> Answer<PlacedAttempt> {
    let found = PlacedAttempt::load(&mut *app.coordinator.db().await?, id).await?;
    found.ok_or_else(|| ApiError::not_found(format!("there is no attempt {id}")))
}

pub async fn get(app: State<App>, Path(of): Path<OfAttempt>) -> Answer<Json<PlacedAttempt>> {
    attempt(&app, of.attempt).await.map(Json)
}

pub async fn timeline(
    app: State<App>,
    Path(of): Path<OfAttempt>,
    Query(focus): Query<Focus>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Timeline>> {
    let scope = attempt(&app, of.attempt).await?.scope;
    let scope = scope.ok_or_else(|| ApiError::not_found("this attempt has no session log"))?;
    Ok(Json(Timeline::load(app.pool(), scope, focus, paging).await?))
}

pub async fn tests(
    app: State<App>,
    Path(of): Path<OfAttempt>,
    Query(paging): Query<Paging>,
) -> Answer<Json<TestCases>> {
    let attempt = attempt(&app, of.attempt).await?;
    Ok(Json(attempt.tests(&mut *app.coordinator.db().await?, paging).await?))
}
