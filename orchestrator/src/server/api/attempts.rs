//! The routes that read an attempt.

use aide::transform::TransformOperation;
use axum::{
    Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use muster_protocol::{AttemptId, changes::Changes};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::io::ReaderStream;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
    openapi,
};
use crate::{
    ops::workspace,
    report::{
        Paging,
        attempt::{PlacedAttempt, TestCases},
        timeline::{Focus, Timeline},
    },
};

const TAR: &str = "application/x-tar";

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

pub async fn changes(app: State<App>, Path(of): Path<OfAttempt>) -> Answer<Json<Changes>> {
    Ok(Json(workspace::changes(&mut *app.coordinator.db().await?, of.attempt).await?))
}

pub fn gives_a_tar(operation: TransformOperation) -> TransformOperation {
    openapi::gives(operation, &[TAR])
}

pub async fn workspace(app: State<App>, Path(of): Path<OfAttempt>) -> Answer<Response> {
    let mut db = app.coordinator.db().await?;
    let changes = workspace::changes(&mut db, of.attempt).await?;
    let file = tokio::fs::File::from_std(workspace::archive(&mut db, &changes).await?);
    Ok(([(header::CONTENT_TYPE, TAR)], Body::from_stream(ReaderStream::new(file))).into_response())
}
