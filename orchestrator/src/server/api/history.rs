//! The routes about the history of the branch.

use axum::{Json, extract::State, response::NoContent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, ApiError, App,
    extract::{Path, Query},
};
use crate::{
    ops::{rounds, tip},
    report::{Paging, branch::Branch, scenario::ScenarioHistory},
};

#[derive(Deserialize, JsonSchema)]
pub struct OfScenario {
    scenario: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfMeasure {
    measure: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Within {
    /// Only in this scenario or set.
    scenario: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfCampaign {
    /// An imported campaign, whose rounds are wanted in place of the branch's.
    campaign: Option<String>,
}

pub async fn branch(app: State<App>, Query(paging): Query<Paging>) -> Answer<Json<Branch>> {
    let tip = tip::look(app.project()?).await;
    Ok(Json(Branch::load(&mut *app.coordinator.db().await?, &*app.config()?, tip, paging).await?))
}

pub async fn scenario(
    app: State<App>,
    Path(OfScenario { scenario }): Path<OfScenario>,
    Query(OfCampaign { campaign }): Query<OfCampaign>,
    Query(paging): Query<Paging>,
) -> Answer<Json<ScenarioHistory>> {
    let tip = if campaign.is_none() { tip::look(app.project()?).await } else { None };
    let (config, mut db) = (app.config()?, app.coordinator.db().await?);
    let (history, unknown) = match campaign {
        Some(campaign) => (
            ScenarioHistory::imported(&mut db, &config, &campaign, &scenario, paging).await?,
            format!("nothing has been ingested as the campaign `{campaign}`"),
        ),
        None => (
            ScenarioHistory::load(&mut db, &config, tip, &scenario, paging).await?,
            format!("the config has no scenario `{scenario}`, and the branch has run none"),
        ),
    };
    history.map(Json).ok_or_else(|| ApiError::not_found(unknown))
}

pub async fn accept(app: State<App>, Path(of): Path<OfScenario>) -> Answer<NoContent> {
    rounds::accept(app.pool(), &of.scenario).await?;
    Ok(NoContent)
}

pub async fn accept_measure(
    app: State<App>,
    Path(of): Path<OfMeasure>,
    Query(within): Query<Within>,
) -> Answer<NoContent> {
    rounds::accept_measure(app.pool(), &of.measure, within.scenario.as_deref()).await?;
    Ok(NoContent)
}
