//! The route that compares a round's hosts or variants.

use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer, App,
    extract::{Path, Query},
    rounds::OfRound,
};
use crate::{ops::compare, report::compare::HostComparison};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// Hosts or variants, with commas between. With none, all that the round has.
    contenders: String,
    /// A difference of scores that is too small to matter.
    margin: Option<f64>,
}

pub async fn get(
    app: State<App>,
    Path(OfRound { round }): Path<OfRound>,
    Query(Terms { contenders, margin }): Query<Terms>,
) -> Answer<Json<HostComparison>> {
    let names = Vec::from_iter(contenders.split_terminator(',').map(|name| name.trim().to_owned()));
    Ok(Json(compare::of_round(app.pool(), round, &names, margin).await?))
}
