//! The page of two rounds side by side.

use std::str::FromStr;

use askama::Template;
use axum::extract::State;
use muster_protocol::{Outcome, RoundNumber};
use serde::Deserialize;

use crate::{
    ops,
    report::{
        Report,
        counterparts::Counterpart,
        differences::{Differences, Side},
    },
    server::{
        api::{
            ApiError, App,
            extract::{Path, Query},
            rounds::OfRound,
        },
        web::{Frame, Page, html, show},
    },
};

/// Unless all are asked for.
const SHOWN_CELLS: usize = 200;

#[derive(Template)]
#[template(path = "differences.html")]
struct DifferencesPage {
    frame: Frame,
    differences: Differences,
    left_out: usize,
    counterparts: Vec<Counterpart>,
}

#[derive(Deserialize)]
pub struct Asked<R> {
    /// With none, the first that the round's page offers.
    with: Option<R>,
}

pub async fn page(
    app: State<App>,
    frame: Frame,
    Path(OfRound { round }): Path<OfRound>,
    Query(Asked { with }): Query<Asked<i64>>,
) -> Page {
    let report = |round| ops::rounds::report(app.pool(), RoundNumber(round));
    draw(&app, frame, report(round.0).await?, with, report).await
}

pub async fn imported(
    app: State<App>,
    frame: Frame,
    Path((campaign, round)): Path<(String, String)>,
    Query(Asked { with }): Query<Asked<String>>,
) -> Page {
    let (pool, config, campaign) = (app.pool(), &*app.config()?, &campaign);
    let report = |round: String| async move {
        ops::rounds::imported(pool, Some(config), campaign, &round).await
    };
    draw(&app, frame, report(round).await?, with, report).await
}

async fn draw<R: FromStr, F: Future<Output = ops::Result<Report>>>(
    app: &App,
    mut frame: Frame,
    ours: Report,
    with: Option<R>,
    report: impl FnOnce(R) -> F,
) -> Page {
    frame.campaign.clone_from(&ours.round.campaign);
    let counterparts = Counterpart::all_of(&mut *app.coordinator.db().await?, &ours).await?;
    let with = with.or_else(|| counterparts.first()?.round.parse().ok()).ok_or_else(|| {
        let round = ours.round.name();
        ApiError::not_found(format!("there is no round before {round} to compare it with"))
    })?;
    let theirs = report(with).await?;

    let mut differences = Differences::between(ours, theirs);
    let left_out =
        differences.cells.len().saturating_sub(SHOWN_CELLS) * usize::from(!frame.has("all"));
    differences.cells.truncate(differences.cells.len() - left_out);
    html(&DifferencesPage { frame, differences, left_out, counterparts })
}

impl Side {
    fn word(&self) -> &'static str {
        if self.flaky { "flaky" } else { self.outcome.map_or("pending", Outcome::as_str) }
    }
}
