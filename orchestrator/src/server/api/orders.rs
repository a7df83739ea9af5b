//! The routes that start and end rounds.

use axum::{Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Answer, ApiError, App,
    extract::{Body, Path},
    rounds::OfRound,
};
use crate::{
    ops::{
        Error,
        compare::CompareRequest,
        rounds,
        start::{Draft, QualificationRequest, Remarks, RoundRequest},
    },
    report::Report,
    store::{bisections, conflicting_changes},
};

type Created = (StatusCode, Json<StartedRound>);

/// The round document, and what whoever started the round should know.
#[derive(Serialize, JsonSchema)]
pub struct StartedRound {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    remarks: Remarks,
}

pub async fn create(app: State<App>, Body(request): Body<RoundRequest>) -> Answer<Created> {
    start(&app, Draft::round(app.project()?, request).await?).await
}

pub async fn qualify(
    app: State<App>,
    Body(request): Body<QualificationRequest>,
) -> Answer<Created> {
    let names = request.names(&*app.config()?);
    let draft = Draft::qualification(app.project()?, request).await;
    if let Err(Error::Conflict(conflicts)) = &draft {
        conflicting_changes::insert(&mut *app.coordinator.db().await?, &names, conflicts).await?;
    }
    start(&app, draft?).await
}

pub async fn compare(app: State<App>, Body(request): Body<CompareRequest>) -> Answer<Created> {
    start(&app, Draft::compare(app.project()?, request).await?).await
}

pub async fn rerun(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    start(&app, Draft::rerun(app.project()?, app.pool(), round).await?).await
}

pub async fn regrade(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    start(&app, Draft::regrade(app.project()?, app.pool(), round).await?).await
}

async fn start(app: &App, draft: Draft) -> Answer<Created> {
    app.coordinator.storage().check_files()?;
    let (round, remarks) = draft.start(app.pool(), || Ok(())).await?;
    let report = rounds::report(app.pool(), round).await?;
    Ok((StatusCode::CREATED, Json(StartedRound { report, remarks })))
}

pub async fn cancel(app: State<App>, Path(of): Path<OfRound>) -> Answer<Json<Report>> {
    Ok(Json(rounds::cancel(app.pool(), of.round).await?))
}

pub async fn bisect(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
) -> Answer<Json<Report>> {
    let mut report = rounds::report(app.pool(), round).await?;
    if !report.awaits_bisection() {
        let message = format!(
            "round {round} has no regression of the branch that is still to be bisected; \
             `muster bisect` searches between any two commits"
        );
        return Err(ApiError::conflict("nothing_to_bisect", message));
    }
    bisections::request(&mut *app.coordinator.db().await?, round).await?;
    report.bisecting = true;
    Ok(Json(report))
}

pub async fn stop_bisecting(app: State<App>, Path(of): Path<OfRound>) -> Answer<Json<Report>> {
    Ok(Json(rounds::stop_bisecting(app.pool(), of.round).await?))
}
