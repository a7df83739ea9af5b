//! The page of a round, whether Muster ran it or it was imported.

pub mod comparison;
pub mod differences;
pub mod list;
mod matrix;

use askama::Template;
use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use muster_protocol::{RoundNumber, Verdict, prose};
use muster_verdict::Score;
use url::form_urlencoded::Serializer;

use self::matrix::Matrix;
use super::{Frame, Page, html, scores::ScoreCard, show};
use crate::{
    model::plan::compare::MAX_CONTENDERS,
    ops,
    report::{
        Paging, Report, cases::SetCases, counterparts::Counterpart, round::SightedSignature,
        rounds::Rounds, traced_findings::TracedFinding,
    },
    server::api::{
        Answer, ApiError, App,
        extract::{Path, Query},
    },
    store::rounds::{self, Listing},
};

/// A fall of many has nearly as many.
const LISTED_SIGNATURES: usize = 8;
const LISTED_SUB_ROUNDS: u16 = 8;
/// As pages show a hash.
const SHORT_HASH_CHARS: usize = 7;

#[derive(Template)]
#[template(path = "round.html")]
struct RoundPage<'a> {
    frame: Frame,
    report: &'a Report,
    matrix: Matrix<'a>,
    /// The set that was asked for, and one page of its cases.
    cases: Option<(String, SetCases<'a>, Matrix<'a>)>,
    findings: Vec<TracedFinding>,
    counterparts: Vec<Counterpart>,
    run_for_it: Option<Rounds>,
}

/// `name` is a round's number, or a commit's hash as pages show it.
pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer<Response> {
    if name.len() >= SHORT_HASH_CHARS && name.chars().all(|c| c.is_ascii_hexdigit()) {
        let found =
            rounds::most_telling(&mut *app.coordinator.db().await?, &name.to_lowercase()).await?;
        if let Some(round) = found {
            return Ok(Redirect::to(&format!("/rounds/{round}")).into_response());
        }
    }
    let round = name.parse().map(RoundNumber).map_err(|_| {
        let name = prose::verbatim(&name, 60);
        ApiError::not_found(format!("no round has the number or the commit {name}"))
    })?;
    let report = &ops::rounds::report(app.pool(), round).await?;
    if report.round.is_comparison() && !frame.has("runs") && !frame.has("set") {
        return Ok(Redirect::to(&format!("/rounds/{round}/comparison")).into_response());
    }

    Ok(html(&RoundPage::load(&app, frame, report, paging).await?)?.into_response())
}

pub(super) async fn imported(
    app: State<App>,
    frame: Frame,
    Path((campaign, round)): Path<(String, String)>,
    Query(paging): Query<Paging>,
) -> Page {
    let report =
        ops::rounds::imported(app.pool(), Some(&*app.config()?), &campaign, &round).await?;
    html(&RoundPage::load(&app, frame, &report, paging).await?)
}

impl<'a> RoundPage<'a> {
    async fn load(app: &App, mut frame: Frame, report: &'a Report, paging: Paging) -> Answer<Self> {
        frame.campaign.clone_from(&report.round.campaign);
        let mut db = app.coordinator.db().await?;
        let mut cases = None;
        if let Some(set) = frame.value("set") {
            if !report.cells.iter().any(|cell| cell.case.is_some() && cell.scenario == set) {
                let round = report.round.name();
                return Err(ApiError::not_found(format!("round {round} has no task set `{set}`")));
            }
            let listed = SetCases::load(&mut db, &*app.config()?, report, &set, paging).await?;
            let matrix = Matrix::of_cases(report, &listed);
            cases = Some((set, listed, matrix));
        }
        let latest = Paging::default().usually(LISTED_SUB_ROUNDS);
        let run_for_it = match report.round.number() {
            Some(round) => Some(Rounds::load(&mut db, Listing::RunFor(round), latest).await?),
            None => None,
        };
        let findings = match report.round.is_experiment() {
            true => Vec::new(),
            false => TracedFinding::all_of(report),
        };
        let matrix = Matrix::of(report, frame.has("all"));
        let counterparts = Counterpart::all_of(&mut db, report).await?;
        Ok(Self { frame, report, matrix, cases, findings, counterparts, run_for_it })
    }

    fn markdown_address(&self) -> String {
        let round = &self.report.round;
        let mut query = Serializer::new(String::new());
        query.append_pair("format", "markdown");
        let Some(campaign) = &round.campaign else {
            return format!("/api/v1/rounds/{}?{}", round.round, query.finish());
        };
        query.append_pair("campaign", campaign).append_pair("round", &round.round.to_string());
        format!("/api/v1/rounds/imported?{}", query.finish())
    }

    fn scores(&self) -> Vec<ScoreCard<'_>> {
        let findings = self.findings.iter().map(|traced| &traced.finding);
        ScoreCard::all_of(&self.report.round, &self.report.scores, findings)
    }

    /// For a qualified round, the fall that each score would have shown.
    fn sensitivities(&self) -> Vec<String> {
        let table = self
            .report
            .score_table()
            .filter(|_| self.report.round.status() == Verdict::Qualified.as_str());
        let rows = table.into_iter().flat_map(|table| table.rows);
        rows.filter_map(|row| Some(format!("{}: {}", row.first()?, row.last()?))).collect()
    }

    fn can_compare_hosts(&self) -> bool {
        let scores = &self.report.scores;
        let is_shared =
            |(at, one): (usize, &Score)| scores[..at].iter().any(|it| it.scenario == one.scenario);
        self.report.round.number().is_some()
            && self.report.hosts.len() <= MAX_CONTENDERS
            && scores.iter().enumerate().any(is_shared)
    }

    /// What a probe was run for, which comes after all that it needs.
    fn probed_scenario(&self) -> Option<&str> {
        let cell = self.report.cells.last().filter(|_| self.report.round.is_probe())?;
        Some(&cell.scenario)
    }

    fn has_sessions(&self) -> bool {
        self.report.hosts.iter().any(|host| !host.sessions.is_empty())
    }

    fn signatures_of(&self, traced: &TracedFinding) -> Vec<&SightedSignature> {
        self.report.signatures_of(&traced.finding).take(LISTED_SIGNATURES).collect()
    }
}
