//! The routes that read, start and end rounds.

use std::num::NonZeroU32;

use axum::{
    Json, Router,
    extract::{
        Query, State,
        rejection::{JsonRejection, QueryRejection},
    },
    http::{StatusCode, header},
    response::IntoResponse,
    routing::{get, post},
};
use muster_protocol::{RoundNumber, Trigger};
use serde::{Deserialize, Serialize};

use super::{ApiError, App, InPath};
use crate::{
    coordinator,
    error::Error,
    launch::{self, Order},
    plan::{Plan, Selection},
    qualify::Request,
    report::{Format, Report},
    store::rounds,
};

type Answer<T> = Result<T, ApiError>;
type Created = (StatusCode, Json<Report>);

/// As the flags of `muster round`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoundRequest {
    pub commit: Option<String>,
    pub suite: Option<String>,
    pub hosts: Vec<String>,
    pub scenarios: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    format: Format,
    sanitize: bool,
    commit: Option<String>,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/v1/rounds", post(create))
        .route("/api/v1/qualifications", post(qualify))
        .route("/api/v1/rounds/latest", get(latest))
        .route("/api/v1/rounds/{round}", get(numbered))
        .route("/api/v1/rounds/{round}/cancel", post(cancel))
        .route("/api/v1/rounds/{round}/rerun", post(rerun))
}

pub(super) async fn report(app: &App, round: RoundNumber) -> Answer<Report> {
    let report = Report::load(&mut *app.coordinator.db().await?, round).await?;
    report.ok_or_else(|| no_round(round))
}

fn no_round(round: RoundNumber) -> ApiError {
    ApiError::not_found(format!("there is no round {round}"))
}

async fn numbered(
    app: State<App>,
    round: InPath<RoundNumber>,
    asked: Result<Query<Asked>, QueryRejection>,
) -> Answer<impl IntoResponse> {
    rendered(report(&app, round?.0).await?, &asked?.0)
}

async fn latest(
    app: State<App>,
    asked: Result<Query<Asked>, QueryRejection>,
) -> Answer<impl IntoResponse> {
    let Query(asked) = asked?;
    let commit = &asked.commit;
    let round = match commit {
        Some(name) => {
            let project = app.project()?;
            let mut db = app.coordinator.db().await?;
            let open = || Ok((project.config(), project.state.clone()));
            let commit = launch::tested_commit(&mut db, name, open).await?;
            rounds::latest_whole(&mut db, &commit).await?
        }
        None => {
            rounds::newest(&mut *app.coordinator.db().await?, 1).await?.pop().map(|it| it.number)
        }
    };
    let none =
        if commit.is_some() { "that commit has no whole round" } else { "there is no round yet" };
    rendered(report(&app, round.ok_or_else(|| ApiError::not_found(none))?).await?, &asked)
}

fn rendered(
    report: Report,
    &Asked { format, sanitize, .. }: &Asked,
) -> Answer<impl IntoResponse + use<>> {
    let report = if sanitize { report.into_receipt() } else { report };
    let text = report.render(format).map_err(ApiError::unavailable)?;
    // The colours are for the terminal that this server may be running in.
    let text = console::strip_ansi_codes(&text).into_owned();
    Ok(([(header::CONTENT_TYPE, format.media_type())], text))
}

async fn create(
    app: State<App>,
    request: Result<Json<RoundRequest>, JsonRejection>,
) -> Answer<Created> {
    let Json(RoundRequest { commit, suite, hosts, scenarios, repeat }) = request?;
    start(&app, commit.as_deref(), &Selection { suite, hosts, scenarios, repeat }).await
}

async fn qualify(
    app: State<App>,
    request: Result<Json<Request>, JsonRejection>,
) -> Answer<Created> {
    propose(&app, request?.0).await
}

async fn propose(app: &App, request: Request) -> Answer<Created> {
    let (project, pool) = (app.project()?, app.coordinator.pool());
    let config = project.config();
    let proposal =
        request.propose(&config, &launch::repository(&config, &project.state).await?).await?;
    let round =
        coordinator::submit(pool, &proposal.into_round(pool, &config, Trigger::Manual).await?)
            .await?;
    Ok((StatusCode::CREATED, Json(report(app, round).await?)))
}

async fn rerun(app: State<App>, round: InPath<RoundNumber>) -> Answer<Created> {
    let (round, mut db) = (round?.0, app.coordinator.db().await?);
    rounds::get(&mut db, round).await?.ok_or_else(|| no_round(round))?;
    let planned = app.coordinator.planned(&mut db, round).await?;
    drop(db);
    match Request::again(&planned.plan) {
        Some(request) => propose(&app, request).await,
        None => start(&app, Some(planned.commit.as_str()), &planned.plan.selection).await,
    }
}

async fn start(app: &App, commit: Option<&str>, selection: &Selection) -> Answer<Created> {
    let (project, pool) = (app.project()?, app.coordinator.pool());
    let config = project.config();
    let plan = Plan::new(&config, selection).map_err(Error::from)?;
    let repository = launch::repository(&config, &project.state).await?;
    let commit = launch::commit(&config, &repository, commit)?;
    let order = Order::qualification(commit, plan, Trigger::Manual);
    let round =
        coordinator::submit(pool, &order.into_round(pool, &config, &repository).await?).await?;
    Ok((StatusCode::CREATED, Json(report(app, round).await?)))
}

async fn cancel(app: State<App>, round: InPath<RoundNumber>) -> Answer<Json<Report>> {
    let round = round?.0;
    coordinator::cancel(app.coordinator.pool(), round).await?;
    report(&app, round).await.map(Json)
}
