//! The routes that search and read sessions.

use axum::{Json, extract::State};
use muster_transcript::Stop;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
};
use crate::{
    ops,
    report::{
        Paging,
        sessions::{Filter, ListedSession, Sessions},
        timeline::{Focus, Scope, Timeline},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct OfSession {
    /// Its id, or the start of it.
    session: String,
}

pub async fn list(
    app: State<App>,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Sessions>> {
    if !filter.stop.is_empty() && !Stop::WORDS.contains(&&*filter.stop) {
        let words = Stop::WORDS.join(", ");
        return Err(ApiError::bad_request(format!("`stop` must be one of {words}")));
    }
    let mut db = app.coordinator.db().await?;
    Ok(Json(Sessions::load(&mut db, &*app.config()?, &filter, paging).await?))
}

pub async fn get(app: State<App>, Path(of): Path<OfSession>) -> Answer<Json<ListedSession>> {
    Ok(Json(ops::evidence::session(&mut *app.coordinator.db().await?, &of.session).await?))
}

pub async fn timeline(
    app: State<App>,
    of: Path<OfSession>,
    Query(focus): Query<Focus>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Timeline>> {
    let session = get(app.clone(), of).await?.0;
    let scope = Scope::whole(&mut *app.coordinator.db().await?, &session).await?;
    Ok(Json(Timeline::load(app.pool(), scope, focus, paging).await?))
}
