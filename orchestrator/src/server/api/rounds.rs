//! The routes that read rounds.

use aide::transform::TransformOperation;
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
};
use crate::{
    ops::rounds,
    report::{
        Format, Paging, Report, differences::Differences, progress::RoundProgress, rounds::Rounds,
    },
    store::rounds::Listing,
};

#[derive(Deserialize, JsonSchema)]
pub struct OfRound {
    pub round: RoundNumber,
}

#[derive(Deserialize, JsonSchema)]
pub struct Other {
    /// The round to compare it with.
    with: RoundNumber,
}

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    pub only: Option<Only>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    /// Those that are queued or running, with the rounds that serve them.
    Open,
    /// Those of changes, and of other commits that the branch does not have.
    OffBranch,
    /// Those that were ingested, which no other list has.
    Imported,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rendering {
    format: Format,
    /// Leaves out names, output and evidence, for a receipt that can be published.
    sanitize: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfCommit {
    /// A ref or a hash, whose latest whole round is wanted.
    commit: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfImport {
    campaign: String,
    /// As the ingested files named it.
    round: String,
}

pub fn gives_a_report(operation: TransformOperation) -> TransformOperation {
    operation.response_with::<200, Json<Report>, _>(|mut response| {
        let others = [Format::Text, Format::Markdown, Format::Junit];
        let types = others.map(|format| (format.media_type().to_owned(), Default::default()));
        response.inner().content.extend(types);
        response
    })
}

pub async fn list(
    app: State<App>,
    Query(Filter { only }): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Rounds>> {
    let (config, mut db) = (app.config()?, app.coordinator.db().await?);
    Ok(Json(match only {
        None => Rounds::load(&mut db, Listing::Own, paging).await?,
        Some(Only::Open) => Rounds::load(&mut db, Listing::Open, paging).await?,
        Some(Only::OffBranch) => Rounds::load(&mut db, Listing::OffBranch, paging).await?,
        Some(Only::Imported) => Rounds::imported(&mut db, &config, paging).await?,
    }))
}

pub async fn numbered(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    rendering.of(rounds::report(app.pool(), round).await?)
}

pub async fn latest(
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

pub async fn imported(
    app: State<App>,
    Query(OfImport { campaign, round }): Query<OfImport>,
    Query(rendering): Query<Rendering>,
) -> Answer<Response> {
    rendering.of(rounds::imported(app.pool(), Some(&*app.config()?), &campaign, &round).await?)
}

pub async fn progress(app: State<App>, Path(of): Path<OfRound>) -> Answer<Json<RoundProgress>> {
    let mut progress = rounds::progress(&app.coordinator, of.round).await?;
    let ailment = app.coordinator.storage().check_files().err();
    progress.news.extend(ailment.map(|it| format!("The coordinator is held up: {it}.")));
    Ok(Json(progress))
}

pub async fn differences(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
    Query(Other { with }): Query<Other>,
) -> Answer<Json<Differences>> {
    let report = |round| rounds::report(app.pool(), round);
    Ok(Json(Differences::between(report(round).await?, report(with).await?)))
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
