//! The page of a scenario or set: its rate and its measures across commits.

mod chart;

use askama::Template;
use axum::extract::State;
use muster_protocol::{Commit, measure, prose};

use self::chart::Chart;
use super::{Frame, Page, html, show};
use crate::{
    model::measures::in_order,
    report::{
        Paging,
        scenario::{MeasuredCommit, ScenarioHistory},
    },
    server::api::{
        App,
        extract::{Path, Query},
        history::{self, OfCampaign, OfScenario},
    },
};

const CHARTED_COMMITS: u16 = 30;
/// Unless another is asked for.
const USUAL_MEASURES: [&str; 3] = [measure::SECONDS, measure::TOKENS_IN, measure::TOKENS_OUT];

#[derive(Template)]
#[template(path = "scenario.html")]
struct ScenarioPage<'a> {
    frame: Frame,
    history: &'a ScenarioHistory,
    /// Oldest first.
    commits: Vec<&'a MeasuredCommit>,
}

pub(super) async fn page(
    app: State<App>,
    mut frame: Frame,
    of: Path<OfScenario>,
    campaign: Query<OfCampaign>,
    Query(paging): Query<Paging>,
) -> Page {
    let history =
        history::scenario(app, of, campaign, Query(paging.usually(CHARTED_COMMITS))).await?.0;
    frame.campaign.clone_from(&history.campaign);
    let commits = history.commits.iter().rev().collect();
    html(&ScenarioPage { frame, history: &history, commits })
}

impl<'a> ScenarioPage<'a> {
    fn column(&self) -> &'static str {
        if self.history.campaign.is_some() { "round" } else { "commit" }
    }

    /// Each with whether it is charted.
    fn measures(&self) -> Vec<(&'a str, bool)> {
        let points = self.history.commits.iter().flat_map(|commit| &commit.points);
        let names = in_order(points.flat_map(|point| point.measures.keys()));
        let asked = self.frame.value("measure").filter(|asked| names.contains(&&**asked));
        let is_charted =
            |name| asked.as_ref().map_or(USUAL_MEASURES.contains(&name), |it| it == name);
        names.iter().map(|&name| (name, is_charted(name))).collect()
    }

    /// What stands under its hash.
    fn role(&self, commit: &MeasuredCommit) -> Option<&'static str> {
        let ScenarioHistory { change_points, bisections, .. } = self.history;
        let mut falls = change_points.iter().filter(|point| !point.mended);
        let mut named =
            bisections.iter().filter(|it| it.measure.is_none()).flat_map(|it| &it.culprit);
        if falls.clone().any(|it| it.blames(&commit.commit))
            || named.any(|it| it.as_str() == commit.commit)
        {
            Some("culprit")
        } else {
            falls.any(|point| point.is_found_at(commit)).then_some("found at")
        }
    }

    /// The charts open with this in view: where a fall that is still open began.
    fn is_focus(&self, commit: &MeasuredCommit) -> bool {
        let fall = self.history.change_points.iter().find(|point| point.open);
        fall.is_some_and(|it| {
            it.culprit.as_ref().map_or(&*it.commit, |it| it.commit.as_str()) == commit.commit
        })
    }
}
