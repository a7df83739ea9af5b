//! The routes that start and end rounds.

use std::num::NonZeroU32;

use aide::{
    axum::{ApiRouter, routing::post_with},
    transform::TransformOperation,
};
use axum::{Json, extract::State, http::StatusCode};
use muster_protocol::Trigger;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Answer, ApiError, App,
    extract::{Body, Path},
    openapi::named,
    rounds::{OfRound, no_round, report},
};
use crate::{
    bisection::Regression,
    coordinator,
    error::Error,
    launch::{self, Order},
    plan::{Plan, Selection},
    qualify::Request,
    regrade,
    report::Report,
    store::{
        bisections,
        rounds::{self, NewRound},
    },
};

type Created = (StatusCode, Json<Report>);

/// As the flags of `muster round`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoundRequest {
    pub commit: Option<String>,
    // A `Selection`, spelled out: serde cannot both flatten it and refuse a misspelt key well.
    pub suite: Option<String>,
    pub hosts: Vec<String>,
    pub scenarios: Vec<String>,
    // Left out when empty, so that a server of an earlier release takes the request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

pub(super) fn routes() -> ApiRouter<App> {
    fn creates(
        id: &'static str,
        summary: &'static str,
    ) -> impl FnOnce(TransformOperation) -> TransformOperation {
        move |operation| operation.with(named(id, summary)).response::<201, Json<Report>>()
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
    let RoundRequest { commit, suite, hosts, scenarios, cases, repeat } = request;
    start(&app, commit.as_deref(), &Selection { suite, hosts, scenarios, cases, repeat }).await
}

async fn qualify(app: State<App>, Body(request): Body<Request>) -> Answer<Created> {
    propose(&app, request).await
}

async fn propose(app: &App, request: Request) -> Answer<Created> {
    let (project, pool) = (app.project()?, app.coordinator.pool());
    let config = project.config();
    let proposal =
        request.propose(&config, &launch::repository(&config, &project.state).await?).await?;
    queue(app, &proposal.into_round(pool, &config, Trigger::Manual).await?).await
}

async fn rerun(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    let mut db = app.coordinator.db().await?;
    rounds::get(&mut db, round).await?.ok_or_else(|| no_round(round))?;
    let planned = app.coordinator.planned(&mut db, round).await?;
    drop(db);
    match Request::again(&planned.plan) {
        Some(request) => propose(&app, request).await,
        None => start(&app, Some(planned.commit.as_str()), &planned.plan.selection).await,
    }
}

async fn regrade(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Created> {
    let mut db = app.coordinator.db().await?;
    rounds::get(&mut db, round).await?.ok_or_else(|| no_round(round))?;
    let new = regrade::round(&mut db, &*app.config()?, round).await?;
    drop(db);
    queue(&app, &new).await
}

async fn queue(app: &App, round: &NewRound) -> Answer<Created> {
    let number = coordinator::submit(app.coordinator.pool(), round).await?;
    Ok((StatusCode::CREATED, Json(report(app, number).await?)))
}

async fn start(app: &App, commit: Option<&str>, selection: &Selection) -> Answer<Created> {
    let (project, pool) = (app.project()?, app.coordinator.pool());
    let config = project.config();
    let plan = Plan::new(&config, selection).map_err(Error::from)?;
    let repository = launch::repository(&config, &project.state).await?;
    let commit = launch::commit(&config, &repository, commit)?;
    let order = Order::qualification(commit, plan, Trigger::Manual);
    queue(app, &order.into_round(pool, &config, &repository).await?).await
}

async fn cancel(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Json<Report>> {
    coordinator::cancel(app.coordinator.pool(), round).await?;
    report(&app, round).await.map(Json)
}

async fn bisect(app: State<App>, Path(OfRound { round }): Path<OfRound>) -> Answer<Json<Report>> {
    let mut report = report(&app, round).await?;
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
