//! The page of a round's hosts or variants side by side, with score against time.

use askama::Template;
use axum::extract::State;
use muster_protocol::{measure, prose};

use crate::{
    ops,
    report::{
        compare::{Contender, HostComparison},
        round::Heading,
    },
    server::{
        api::{App, extract::Path, rounds::OfRound},
        web::{Frame, Page, html, show},
    },
    store::{self, rounds},
};

const LISTED_CASES: usize = 10;
const MAX_LABEL_CHARS: usize = 22;
/// The share of the plot's height that a label takes.
const LABEL_HEIGHT: f64 = 0.07;
/// The time axis is this much longer than the slowest contender needs.
const HEADROOM: f64 = 1.1;

#[derive(Template)]
#[template(path = "comparison.html")]
struct ComparisonPage {
    frame: Frame,
    heading: Heading,
    comparison: HostComparison,
}

/// Every place is from 0 to 1, from the left and from the top.
struct Plot {
    dots: Vec<Dot>,
    /// The ticks of each axis.
    scores: [(f64, String); 5],
    times: [(f64, String); 3],
}

struct Dot {
    label: String,
    description: String,
    leads: bool,
    x: f64,
    y: f64,
    interval: [f64; 2],
    label_y: f64,
}

pub async fn page(app: State<App>, frame: Frame, Path(OfRound { round }): Path<OfRound>) -> Page {
    let comparison = ops::compare::of_round(app.pool(), round, &[], None).await?;
    let stored = rounds::get(&mut *app.coordinator.db().await?, round).await?;
    html(&ComparisonPage {
        frame,
        heading: stored.ok_or(store::Error::RowNotFound)?.into(),
        comparison,
    })
}

impl ComparisonPage {
    fn tone(&self) -> &'static str {
        match self.comparison.settled {
            _ if !self.heading.state.is_over() => "running",
            true => "passed",
            false => "doubt",
        }
    }

    fn leads(&self, name: &String) -> bool {
        self.comparison.settled && self.comparison.leaders.contains(name)
    }

    /// None until some contender has a score and a time.
    fn plot(&self) -> Option<Plot> {
        let seconds = |it: &Contender| it.measures.get(measure::SECONDS).copied();
        let contenders = &self.comparison.contenders;
        let longest = HEADROOM
            * contenders.iter().filter_map(seconds).reduce(f64::max).filter(|it| *it > 0.0)?;
        let dot = |it: &Contender| {
            let (score, seconds) = (it.score?, seconds(it)?);
            Some(Dot {
                label: prose::excerpt(&it.name, MAX_LABEL_CHARS),
                description: format!(
                    "{}: {} in {}",
                    it.name,
                    prose::percent(score),
                    show::duration(&seconds)
                ),
                leads: self.leads(&it.name),
                x: seconds / longest,
                y: 1.0 - score,
                interval: [1.0 - it.high?, 1.0 - it.low?],
                label_y: 1.0 - score,
            })
        };
        let mut dots = Vec::from_iter(contenders.iter().filter_map(dot));
        dots.sort_by(|a, b| a.y.total_cmp(&b.y));
        spread_labels(&mut dots);
        let scores = [0.0, 0.25, 0.5, 0.75, 1.0].map(|it| (1.0 - it, prose::percent(it)));
        let times = [0.0, 0.5, 1.0].map(|at| (at, show::duration(&(at * longest))));
        Some(Plot { dots, scores, times })
    }
}

/// Moves each down until it clears the one above, and then up as far as it takes to stay inside.
fn spread_labels(dots: &mut [Dot]) {
    let height = LABEL_HEIGHT.min(1.0 / dots.len() as f64);
    let mut limit = 0.0;
    for dot in dots.iter_mut() {
        dot.label_y = dot.y.max(limit);
        limit = dot.label_y + height;
    }
    limit = 1.0;
    for dot in dots.iter_mut().rev() {
        dot.label_y = dot.label_y.min(limit);
        limit = dot.label_y - height;
    }
}
