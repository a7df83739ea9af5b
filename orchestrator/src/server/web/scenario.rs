//! The page of a scenario: for each measure, a line across commits for each host.

use askama::Template;
use axum::extract::State;
use muster_protocol::prose;

use super::{Frame, Page, html, show};
use crate::{
    model::config::is_named,
    report::{
        Paging,
        scenario::{MeasuredCommit, Point, ScenarioHistory},
    },
    server::api::{
        App,
        extract::{Path, Query},
        history::{self, OfScenario},
    },
};

const CHARTED_ROUNDS: u16 = 30;

/// In percent of a cell's height, where the highest value and zero are drawn.
const TOP: f64 = 14.0;
const BOTTOM: f64 = 86.0;

#[derive(Template)]
#[template(path = "scenario.html")]
struct ScenarioPage<'a> {
    frame: Frame,
    history: &'a ScenarioHistory,
    /// Oldest first.
    commits: Vec<&'a MeasuredCommit>,
}

struct Chart<'a> {
    id: &'static str,
    title: &'static str,
    explanation: &'static str,
    /// Each host with its marks, one for each commit that it has a value for.
    lines: Vec<(&'a str, Vec<Option<Mark<'a>>>)>,
}

/// What a chart reads off a point.
struct Reading {
    value: f64,
    interval: Option<(f64, f64)>,
    label: String,
    sign: &'static str,
}

/// Every place is in percent of its cell.
struct Mark<'a> {
    point: &'a Point,
    reading: Reading,
    y: String,
    interval: Option<(String, String)>,
    /// The x and y of the mark before it.
    from: Option<(String, String)>,
    /// `regression` or `mended`, if one was found here.
    change: Option<&'static str>,
}

pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    of: Path<OfScenario>,
    Query(paging): Query<Paging>,
) -> Page {
    let history = history::scenario(app, of, Query(paging.usually(CHARTED_ROUNDS))).await?.0;
    let commits = history.commits.iter().rev().collect();
    html(&ScenarioPage { frame, history: &history, commits })
}

impl<'a> ScenarioPage<'a> {
    fn pass_rate(&self) -> Chart<'a> {
        Chart {
            id: "rate",
            title: "Pass rate",
            explanation: "Passes out of all attempts on each commit, or a set's first attempts. The band is the 95% interval.",
            lines: self.lines(true, |Point { rate, .. }| {
                Some(Reading {
                    value: f64::from(rate.passes) / f64::from(rate.runs),
                    interval: Some((rate.low, rate.high)),
                    label: format!("{}/{}", rate.passes, rate.runs),
                    sign: match rate.passes {
                        0 => "failed",
                        passes if passes == rate.runs => "passed",
                        _ => "flaky",
                    },
                })
            }),
        }
    }

    fn costs(&self) -> impl Iterator<Item = Chart<'a>> {
        let plain = |value, label| Reading { value, interval: None, label, sign: "running" };
        let charts = [
            Chart {
                id: "duration",
                title: "Duration",
                explanation: "The median attempt, on one scale for all hosts.",
                lines: self
                    .lines(false, |point| point.seconds.map(|it| plain(it, show::duration(&it)))),
            },
            Chart {
                id: "tokens",
                title: "Tokens",
                explanation: "In and out, in the median attempt.",
                lines: self
                    .lines(false, |point| point.tokens.map(|it| plain(it, show::amount(it)))),
            },
        ];
        charts
            .into_iter()
            .filter(|chart| chart.lines.iter().any(|(_, marks)| marks.iter().any(Option::is_some)))
    }

    fn lines(
        &self,
        is_rate: bool,
        read: impl Fn(&Point) -> Option<Reading>,
    ) -> Vec<(&'a str, Vec<Option<Mark<'a>>>)> {
        let values = self.commits.iter().flat_map(|commit| &commit.points).filter_map(&read);
        let highest =
            if is_rate { 1.0 } else { values.map(|it| it.value).fold(f64::MIN_POSITIVE, f64::max) };
        let y = |value: f64| format!("{:.1}%", BOTTOM - (BOTTOM - TOP) * value / highest);

        let line = |host: &'a String| {
            let mut previous = None;
            let marks = (0_i32..).zip(&self.commits).map(|(column, commit)| {
                let point = commit.points.iter().find(|point| point.host == *host)?;
                let reading = read(point)?;
                let from = previous.replace((column, reading.value));
                Some(Mark {
                    point,
                    y: y(reading.value),
                    interval: reading.interval.map(|(low, high)| (y(low), y(high))),
                    from: from.map(|(earlier, value)| {
                        (format!("{}%", 50 - 100 * (column - earlier)), y(value))
                    }),
                    change: self.change(commit, host).filter(|_| is_rate),
                    reading,
                })
            });
            (&**host, marks.collect())
        };
        self.history.hosts.iter().map(line).collect()
    }

    fn change(&self, commit: &MeasuredCommit, host: &str) -> Option<&'static str> {
        let mut points = self.history.change_points.iter();
        let point = points.find(|point| {
            point.commit == commit.commit && point.hosts.iter().any(|it| is_named(it, host))
        })?;
        Some(if point.mended { "mended" } else { "regression" })
    }

    fn is_culprit(&self, commit: &MeasuredCommit) -> bool {
        self.history.bisections.iter().any(|found| found.culprit.as_ref() == Some(&commit.commit))
    }
}
