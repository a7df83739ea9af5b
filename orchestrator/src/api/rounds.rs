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
    launch,
    report::{Format, Report},
    store::rounds,
    views::{
        Paging,
        differences::Differences,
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
            "/api/v1/rounds/{round}/differences",
            get_with(compare, named("compare_rounds", "The cells in which two rounds differ")),
        )
}

pub async fn report(app: &App, round: RoundNumber) -> Answer<Report> {
    let report = Report::load(&mut *app.coordinator.db().await?, round).await?;
    report.ok_or_else(|| no_round(round))
}

pub async fn differences(app: &App, round: RoundNumber, other: RoundNumber) -> Answer<Differences> {
    Ok(Differences::between(report(app, round).await?, report(app, other).await?))
}

pub(super) fn no_round(round: RoundNumber) -> ApiError {
    ApiError::not_found(format!("there is no round {round}"))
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
    rendering.of(report(&app, round).await?)
}

async fn latest(
    app: State<App>,
    Query(OfCommit { commit }): Query<OfCommit>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    let round = match &commit {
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
    rendering.of(report(&app, round.ok_or_else(|| ApiError::not_found(none))?).await?)
}

async fn imported(
    app: State<App>,
    Query(OfImport { campaign, round }): Query<OfImport>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    let unknown = || ApiError::not_found(format!("there is no round {campaign}/{round}"));
    // Postgres refuses even to look for such a name.
    if campaign.contains('\0') || round.contains('\0') {
        return Err(unknown());
    }
    let (mut db, config) = (app.coordinator.db().await?, app.config()?);
    let report = Report::imported(&mut db, Some(&*config), &campaign, &round).await?;
    rendering.of(report.ok_or_else(unknown)?)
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
