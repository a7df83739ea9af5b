//! The pages of rounds: their list, one round, and two side by side.

mod matrix;

use askama::Template;
use axum::extract::State;

use self::matrix::Matrix;
use super::{Frame, Page, html, show};
use crate::{
    ops,
    report::{
        Paging, Report, differences::Differences, round::SightedSignature, rounds::Rounds,
        traced_findings::TracedFinding,
    },
    server::api::{
        App,
        extract::{Path, Query},
        rounds::{self, OfRound, Other},
    },
};

/// How many earlier rounds are offered for a comparison.
const OFFERED_ROUNDS: u16 = 20;
/// A fall of many has nearly as many.
const LISTED_SIGNATURES: usize = 8;

#[derive(Template)]
#[template(path = "rounds.html")]
struct ListPage {
    frame: Frame,
    list: Rounds,
}

#[derive(Template)]
#[template(path = "round.html")]
struct RoundPage<'a> {
    frame: Frame,
    report: &'a Report,
    matrix: Matrix<'a>,
    /// The set that was asked for, and its cases.
    cases: Option<(String, Matrix<'a>)>,
    findings: Vec<TracedFinding>,
    earlier: Rounds,
}

#[derive(Template)]
#[template(path = "differences.html")]
struct DifferencesPage {
    frame: Frame,
    differences: Differences,
}

pub(super) async fn list(app: State<App>, frame: Frame, Query(paging): Query<Paging>) -> Page {
    let list = Rounds::load(&mut *app.coordinator.db().await?, None, paging).await?;
    html(&ListPage { frame, list })
}

pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    Path(OfRound { round }): Path<OfRound>,
) -> Page {
    let report = ops::rounds::report(app.pool(), round).await?;
    let paging = Paging::at(Some(round.0 - 1)).usually(OFFERED_ROUNDS);
    let mut db = app.coordinator.db().await?;
    let mut earlier = Rounds::load(&mut db, None, paging).await?;
    earlier.rounds.sort_by_key(|other| other.heading.suite != report.round.suite);

    let findings = TracedFinding::all_of(&mut db, round, &report).await?;
    let matrix = Matrix::of(&report, report.rows(), frame.has("all"));
    let cases = frame.value("set").map(|set| {
        let cases = Matrix::of(&report, report.case_rows(&set), frame.has("all"));
        (set, cases)
    });
    html(&RoundPage { frame, report: &report, matrix, cases, findings, earlier })
}

pub(super) async fn differences(
    app: State<App>,
    frame: Frame,
    of: Path<OfRound>,
    other: Query<Other>,
) -> Page {
    html(&DifferencesPage { frame, differences: rounds::differences(app, of, other).await?.0 })
}

impl RoundPage<'_> {
    fn can_bisect(&self) -> bool {
        !self.report.bisecting && self.findings.iter().any(|finding| finding.awaits_bisection)
    }

    fn signatures_of(&self, traced: &TracedFinding) -> Vec<&SightedSignature> {
        self.report.signatures_of(&traced.finding).take(LISTED_SIGNATURES).collect()
    }
}
