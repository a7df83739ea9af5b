//! A line across commits for each host. It is drawn as a table, with a cell for each point.

use muster_protocol::prose;

use crate::{
    model::config::is_named,
    report::scenario::{Band, MeasuredCommit, Point, ScenarioHistory},
    server::web::show,
    store::scenario_results::Gap,
};

/// As shares of a cell's height, where the highest value and the lowest are drawn.
const TOP: f64 = 0.14;
const BOTTOM: f64 = 0.86;
/// A scale goes at least this share of its middle either way, so that noise does not look like a leap.
const LEAST_REACH: f64 = 0.25;

pub(super) struct Chart<'a> {
    pub id: String,
    pub title: &'a str,
    /// Each host with a slot for each commit, oldest first.
    pub lines: Vec<(&'a str, Vec<Slot<'a>>)>,
}

pub(super) struct Slot<'a> {
    pub mark: Option<Mark>,
    pub gap: Option<&'a Gap>,
    /// The sign and the words of what happened to this host here.
    pub event: Option<(&'static str, &'static str)>,
}

/// Every place is in percent of its cell.
pub(super) struct Mark {
    pub link: String,
    pub label: String,
    pub description: String,
    pub sign: &'static str,
    pub y: String,
    pub interval: Option<[String; 2]>,
    /// The top of the baseline's band, its height, and its level.
    pub band: Option<[String; 3]>,
    /// The x and y of the mark before it.
    pub from: Option<[String; 2]>,
}

/// What a chart reads off a point.
struct Reading {
    value: f64,
    interval: Option<[f64; 2]>,
    band: Option<Band>,
    label: String,
    description: String,
    sign: &'static str,
}

impl<'a> Chart<'a> {
    pub fn of_rate(history: &'a ScenarioHistory) -> Self {
        let read = |Point { rate, baseline, .. }: &Point| {
            let (passes, runs) = (rate.passes, rate.runs);
            let [share, low, high] = [rate.share(), rate.low, rate.high].map(prose::percent);
            let before = baseline.map(|it| format!("; baseline {}", prose::percent(it.level)));
            let (label, sign) = match passes {
                _ if history.is_set => (share, "scored"),
                0 => (format!("0/{runs}"), "failed"),
                _ => (format!("{passes}/{runs}"), if passes == runs { "passed" } else { "flaky" }),
            };
            Some(Reading {
                value: rate.share(),
                interval: Some([rate.low, rate.high]),
                band: *baseline,
                description: format!(
                    "{passes} of {runs}, between {low} and {high}{}",
                    before.unwrap_or_default()
                ),
                label,
                sign,
            })
        };
        let title = if history.is_set { "Score" } else { "Pass rate" };
        let mut chart =
            Self { id: "rate".into(), title, lines: lines(history, |_| [0.0, 1.0], read) };
        for (host, slots) in &mut chart.lines {
            for (slot, commit) in slots.iter_mut().zip(history.commits.iter().rev()) {
                slot.event = event(history, commit, host);
            }
        }
        chart
    }

    /// Each host has a scale of its own, since it is set against its own past.
    pub fn of_measure(history: &'a ScenarioHistory, name: &'a str) -> Self {
        let read = |point: &Point| {
            let (value, band) =
                (*point.measures.get(name)?, point.measure_baselines.get(name).copied());
            let label = show::measured(name, &value);
            let before = band.map(|it| format!("; baseline {}", show::measured(name, &it.level)));
            let description = label.clone() + &before.unwrap_or_default();
            Some(Reading { value, interval: None, band, label, description, sign: "scored" })
        };
        let range = |host: &str| {
            let points = history.commits.iter().flat_map(|commit| &commit.points);
            let readings = points.filter(|point| point.host == host).filter_map(read);
            let values = readings.flat_map(|it| {
                it.band.map_or([it.value; 3], |band| [it.value, band.low, band.high])
            });
            let [low, high] =
                values.fold([f64::MAX, f64::MIN], |[low, high], it| [it.min(low), it.max(high)]);
            let middle = low.midpoint(high);
            let reach = (high - middle).max(LEAST_REACH * middle.abs()).max(f64::MIN_POSITIVE);
            [middle - reach, middle + reach]
        };
        Self { id: format!("measure-{name}"), title: name, lines: lines(history, range, read) }
    }
}

fn lines(
    history: &ScenarioHistory,
    range: impl Fn(&str) -> [f64; 2],
    read: impl Fn(&Point) -> Option<Reading>,
) -> Vec<(&str, Vec<Slot<'_>>)> {
    let lines = history.hosts.iter().map(|host| {
        let [lowest, highest] = range(host);
        let height = |span: f64| (BOTTOM - TOP) * span / (highest - lowest);
        let y = |value: f64| show::at(&(BOTTOM - height(value - lowest)));
        let mut previous = None;
        let slots = (0_i32..).zip(history.commits.iter().rev()).map(|(column, commit)| {
            let gap = commit.gaps.iter().find(|gap| gap.host == *host);
            // A line across a gap would say that nothing had happened there.
            previous.take_if(|_| gap.is_some());
            let point = commit.points.iter().find(|point| point.host == *host);
            let mark = point.and_then(|point| {
                let Reading { value, interval, band, label, description, sign } = read(point)?;
                let from = previous.replace((column, value));
                Some(Mark {
                    link: link(point, history),
                    y: y(value),
                    interval: interval.map(|ends| ends.map(y)),
                    band: band
                        .map(|it| [y(it.high), show::at(&height(it.high - it.low)), y(it.level)]),
                    from: from
                        .map(|(at, value)| [show::at(&(0.5 - f64::from(column - at))), y(value)]),
                    label,
                    description,
                    sign,
                })
            });
            Slot { mark, gap, event: None }
        });
        (&**host, slots.collect())
    });
    lines.collect()
}

fn link(point: &Point, history: &ScenarioHistory) -> String {
    show::evidence_address(point.attempt, None).unwrap_or_else(|| {
        let cases = history.is_set.then(|| show::cases_query(&history.scenario));
        show::round_address(history.campaign.as_deref(), point.round) + &cases.unwrap_or_default()
    })
}

fn event(
    history: &ScenarioHistory,
    commit: &MeasuredCommit,
    host: &str,
) -> Option<(&'static str, &'static str)> {
    let mut own =
        history.change_points.iter().filter(|it| it.hosts.iter().any(|it| is_named(it, host)));
    own.find_map(|point| match point.is_found_at(commit) {
        true if point.mended => Some(("passed", "▲ mended")),
        _ if point.blames(&commit.commit) => Some(("failed", "▼ fell")),
        true => Some(("doubt", "found at")),
        false => None,
    })
}
