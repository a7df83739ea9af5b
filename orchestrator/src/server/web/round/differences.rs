//! The page of two rounds side by side.

use askama::Template;
use axum::extract::State;
use muster_protocol::{Outcome, RoundNumber};
use serde::Deserialize;

use crate::{
    ops,
    report::differences::{Counterparts, Differences, Side},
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
    counterparts: Counterparts,
}

#[derive(Deserialize)]
pub struct Asked {
    /// With none, the first that the round's page offers.
    with: Option<RoundNumber>,
}

pub async fn page(
    app: State<App>,
    frame: Frame,
    Path(OfRound { round }): Path<OfRound>,
    Query(Asked { with }): Query<Asked>,
) -> Page {
    let ours = ops::rounds::report(app.pool(), round).await?;
    let counterparts = Counterparts::of(&mut *app.coordinator.db().await?, round).await?;
    let with = with.or_else(|| counterparts.rounds.first()?.heading.number());
    let none =
        || ApiError::not_found(format!("there is no round before {round} to compare it with"));
    let theirs = ops::rounds::report(app.pool(), with.ok_or_else(none)?).await?;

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
