//! The routes that start and end rounds.

use aide::{
    axum::{ApiRouter, routing::post_with},
    transform::TransformOperation,
};
use axum::{Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Answer, ApiError, App,
    extract::{Body, Path},
    openapi::named,
    rounds::OfRound,
};
use crate::{
    ops::{
        rounds,
        start::{Draft, QualificationRequest, Remarks, RoundRequest},
    },
    report::{Report, regressions::Regression},
    store::bisections,
};

type Created = (StatusCode, Json<StartedRound>);

/// The round document, and what whoever started the round should know.
#[derive(Serialize, JsonSchema)]
struct StartedRound {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    remarks: Remarks,
}

pub(super) fn routes() -> ApiRouter<App> {
    fn creates(
        id: &'static str,
        summary: &'static str,
    ) -> impl FnOnce(TransformOperation) -> TransformOperation {
        move |operation| operation.with(named(id, summary)).response::<201, Json<StartedRound>>()
    }
    ApiRouter::new()
        .api_route("/api/v1/rounds", post_with(create, creates("start_round", "Queue a round")))
        .api_route(
            "/api/v1/qualifications",
            post_with(
                qualify,
                creates("qualify", "Queue a round on a change, merged with its base"),
            ),
        )
        .api_route(
            "/api/v1/rounds/{round}/rerun",
            post_with(rerun, creates("rerun_round", "Queue a round like this one")),
        )
        .api_route(
            "/api/v1/rounds/{round}/regrade",
            post_with(regrade, creates("regrade_round", "Queue a new grading of its evidence")),
        )
        .api_route(
            "/api/v1/rounds/{round}/cancel",
            post_with(cancel, named("cancel_round", "Cancel a round, unless it has ended")),
        )
        .api_route(
            "/api/v1/rounds/{round}/bisect",
            post_with(bisect, named("bisect_round", "Have its new regressions bisected")),
        )
}

async fn create(app: State<App>, Body(request): Body<RoundRequest>) -> Answer<Created> {
    start(&app, Draft::round(app.project()?, request).await?).await
}

async fn qualify(app: State<App>, Body(request): Body<QualificationRequest>) -> Answer<Created> {
    start(&app, Draft::qualification(app.project()?, request).await?).await
}

async fn rerun(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    start(&app, Draft::rerun(app.project()?, app.pool(), round).await?).await
}

async fn regrade(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    start(&app, Draft::regrade(app.project()?, app.pool(), round).await?).await
}

async fn start(app: &App, draft: Draft) -> Answer<Created> {
    let (round, remarks) = draft.start(app.pool()).await?;
    let report = rounds::report(app.pool(), round).await?;
    Ok((StatusCode::CREATED, Json(StartedRound { report, remarks })))
}

async fn cancel(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Json<Report>> {
    Ok(Json(rounds::cancel(app.pool(), round).await?))
}

async fn bisect(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Json<Report>> {
    let mut report = rounds::report(app.pool(), round).await?;
    let mut db = app.coordinator.db().await?;
    if Regression::all_of(&mut db, round).await?.iter().all(|it| it.found.is_some()) {
        let message = format!(
            "round {round} has no regression of the branch that is still to be bisected; \
             `muster bisect` searches between any two commits"
        );
        return Err(ApiError::conflict("nothing_to_bisect", message));
    }
    bisections::request(&mut db, round).await?;
    report.bisecting = true;
    Ok(Json(report))
}
