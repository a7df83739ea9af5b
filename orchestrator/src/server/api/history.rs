//! The routes about the history of the branch.

use aide::axum::{
    ApiRouter,
    routing::{get_with, post_with},
};
use axum::{Json, extract::State, response::NoContent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
    openapi::named,
};
use crate::{
    ops::rounds,
    report::{Paging, branch::Branch, scenario::ScenarioHistory},
};

#[derive(Deserialize, JsonSchema)]
struct OfScenario {
    scenario: String,
}

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/api/v1/branch",
            get_with(
                branch,
                named("get_branch", "How the branch stands, and how its commits fared"),
            ),
        )
        .api_route(
            "/api/v1/scenarios/{scenario}",
            get_with(get_scenario, named("get_scenario", "A scenario's results across commits")),
        )
        .api_route(
            "/api/v1/scenarios/{scenario}/accept",
            post_with(accept, named("accept_scenario", "Start its baseline anew")),
        )
}

pub async fn scenario(app: &App, name: &str, paging: Paging) -> Answer<ScenarioHistory> {
    let mut db = app.coordinator.db().await?;
    let history = ScenarioHistory::load(&mut db, &*app.config()?, name, paging).await?;
    history.ok_or_else(|| {
        ApiError::not_found(format!(
            "the config has no scenario `{name}`, and the branch has run none"
        ))
    })
}

async fn branch(app: State<App>, Query(paging): Query<Paging>) -> Answer<Json<Branch>> {
    Ok(Json(Branch::load(&mut *app.coordinator.db().await?, &*app.config()?, paging).await?))
}

async fn get_scenario(
    app: State<App>,
    Path(of): Path<OfScenario>,
    Query(paging): Query<Paging>,
) -> Answer<Json<ScenarioHistory>> {
    scenario(&app, &of.scenario, paging).await.map(Json)
}

async fn accept(
    app: State<App>,
    Path(OfScenario { scenario }): Path<OfScenario>,
) -> Answer<NoContent> {
    rounds::accept(app.pool(), &scenario).await?;
    Ok(NoContent)
}
