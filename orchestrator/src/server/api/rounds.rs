//! The routes that read rounds.

use aide::{
    axum::{ApiRouter, routing::get_with},
    transform::TransformOperation,
};
use axum::{
    Json,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use muster_protocol::RoundNumber;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
    openapi::named,
};
use crate::{
    ops::rounds,
    report::{
        Format, Paging, Report,
        differences::Differences,
        progress::RoundProgress,
        rounds::{Only, Rounds},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct OfRound {
    pub round: RoundNumber,
}

#[derive(Deserialize, JsonSchema)]
pub struct Other {
    /// The round to compare it with.
    pub with: RoundNumber,
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    only: Option<Only>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rendering {
    format: Format,
    /// Leaves out names, output and evidence, for a receipt that can be published.
    sanitize: bool,
}

#[derive(Deserialize, JsonSchema)]
struct OfCommit {
    /// A ref or a hash, whose latest whole round is wanted.
    commit: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OfImport {
    campaign: String,
    /// As the ingested files named it.
    round: String,
}

pub(super) fn routes() -> ApiRouter<App> {
    fn gives_a_report(operation: TransformOperation) -> TransformOperation {
        operation.response_with::<200, Json<Report>, _>(|mut response| {
            let others = [Format::Text, Format::Markdown, Format::Junit];
            let types = others.map(|format| (format.media_type().to_owned(), Default::default()));
            response.inner().content.extend(types);
            response
        })
    }
    ApiRouter::new()
        .api_route("/api/v1/rounds", get_with(list, named("list_rounds", "Rounds, newest first")))
        .api_route(
            "/api/v1/rounds/latest",
            get_with(latest, |it| {
                gives_a_report(it).with(named("get_latest_round", "The latest round"))
            }),
        )
        .api_route(
            "/api/v1/rounds/imported",
            get_with(imported, |it| {
                gives_a_report(it).with(named("get_imported_round", "A round that was ingested"))
            }),
        )
        .api_route(
            "/api/v1/rounds/{round}",
            get_with(numbered, |it| gives_a_report(it).with(named("get_round", "A round"))),
        )
        .api_route(
            "/api/v1/rounds/{round}/progress",
            get_with(
                progress,
                named("get_round_progress", "How far a round has come on each host"),
            ),
        )
        .api_route(
            "/api/v1/rounds/{round}/differences",
            get_with(compare, named("compare_rounds", "The cells in which two rounds differ")),
        )
}

pub async fn differences(app: &App, round: RoundNumber, other: RoundNumber) -> Answer<Differences> {
    let report = |round| rounds::report(app.pool(), round);
    Ok(Differences::between(report(round).await?, report(other).await?))
}

async fn list(
    app: State<App>,
    Query(Filter { only }): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Rounds>> {
    Ok(Json(Rounds::load(&mut *app.coordinator.db().await?, only, paging).await?))
}

async fn numbered(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    rendering.of(rounds::report(app.pool(), round).await?)
}

async fn latest(
    app: State<App>,
    Query(OfCommit { commit }): Query<OfCommit>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    let round = match &commit {
        Some(name) => rounds::latest_of_commit(app.pool(), name, app.project()?.snapshot()).await?,
        None => rounds::latest(app.pool()).await?,
    };
    rendering.of(rounds::report(app.pool(), round).await?)
}

async fn imported(
    app: State<App>,
    Query(OfImport { campaign, round }): Query<OfImport>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    rendering.of(rounds::imported(app.pool(), Some(&*app.config()?), &campaign, &round).await?)
}

async fn progress(app: State<App>, Path(of): Path<OfRound>) -> Answer<Json<RoundProgress>> {
    Ok(Json(rounds::progress(app.pool(), of.round).await?))
}

async fn compare(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
    Query(Other { with }): Query<Other>,
) -> Answer<Json<Differences>> {
    differences(&app, round, with).await.map(Json)
}

impl Rendering {
    fn of(&self, report: Report) -> Answer<Response> {
        let report = if self.sanitize { report.into_receipt() } else { report };
        let text = report.render(self.format).map_err(ApiError::unavailable)?;
        // The colours are for the terminal that this server may be running in.
        let text = console::strip_ansi_codes(&text).into_owned();
        Ok(([(header::CONTENT_TYPE, self.format.media_type())], text).into_response())
    }
}
