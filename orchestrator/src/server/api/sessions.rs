//! The routes that search and read sessions.

use aide::axum::{ApiRouter, routing::get_with};
use axum::{Json, extract::State};
use muster_transcript::Stop;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
    openapi::named,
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
    pub session: String,
}

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/api/v1/sessions",
            get_with(list, named("list_sessions", "Search the sessions, ingested ones too")),
        )
        .api_route("/api/v1/sessions/{session}", get_with(get, named("get_session", "A session")))
        .api_route(
            "/api/v1/sessions/{session}/timeline",
            get_with(timeline, named("get_session_timeline", "Its prompts, calls and answers")),
        )
}

pub async fn search(app: &App, filter: &Filter, paging: Paging) -> Answer<Sessions> {
    if !filter.stop.is_empty() && !Stop::WORDS.contains(&&*filter.stop) {
        return Err(ApiError::bad_request(format!(
            "`stop` must be one of {}",
            Stop::WORDS.join(", ")
        )));
    }
    Ok(Sessions::load(&mut *app.coordinator.db().await?, &*app.config()?, filter, paging).await?)
}

pub async fn session(app: &App, id: &str) -> Answer<ListedSession> {
    Ok(ops::evidence::session(&mut *app.coordinator.db().await?, id).await?)
}

async fn list(
    app: State<App>,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Sessions>> {
    search(&app, &filter, paging).await.map(Json)
}

async fn get(app: State<App>, Path(of): Path<OfSession>) -> Answer<Json<ListedSession>> {
    session(&app, &of.session).await.map(Json)
}

async fn timeline(
    app: State<App>,
    Path(of): Path<OfSession>,
    Query(focus): Query<Focus>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Timeline>> {
    let scope = Scope::whole(session(&app, &of.session).await?.summary.id);
    Ok(Json(Timeline::load(app.pool(), scope, focus, paging).await?))
}
