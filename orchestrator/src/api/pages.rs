//! The dashboard: the latest rounds, and a page for each.

use askama::Template;
use axum::{Router, extract::State, http::header, response::Html, routing::get};
use muster_protocol::RoundNumber;

use super::{ApiError, App, InPath, rounds::report};
use crate::{
    report::{Heading, Report},
    store::rounds,
};

const STYLE: &str = include_str!("../../../dashboards/style.css");
const LISTED_ROUNDS: i64 = 100;

#[derive(Template)]
#[template(path = "rounds.html")]
struct RoundsPage {
    rounds: Vec<Heading>,
}

#[derive(Template)]
#[template(path = "round.html")]
struct RoundPage {
    report: Report,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(rounds))
        .route("/rounds/{round}", get(round))
        .route("/style.css", get(([(header::CONTENT_TYPE, "text/css")], STYLE)))
}

async fn rounds(State(app): State<App>) -> Result<Html<String>, ApiError> {
    let rounds = rounds::newest(&mut *app.coordinator.db().await?, LISTED_ROUNDS).await?;
    html(&RoundsPage { rounds: rounds.into_iter().map(Heading::from).collect() })
}

async fn round(app: State<App>, round: InPath<RoundNumber>) -> Result<Html<String>, ApiError> {
    html(&RoundPage { report: report(&app, round?.0).await? })
}

fn html(page: &impl Template) -> Result<Html<String>, ApiError> {
    page.render().map(Html).map_err(ApiError::unavailable)
}
