//! The home page: how the branch stands, and what is going on.

mod heat_map;

use askama::Template;
use axum::extract::State;
use muster_protocol::{Class, Verdict, prose};
use muster_verdict::Finding;

use self::heat_map::HeatMap;
use super::{Frame, Page, html, scores::ScoreCard, show};
use crate::{
    model::bisection::Candidate,
    report::{
        Paging, branch::Branch, fleet::Fleet, round::Heading, rounds::Rounds, suites::SuiteStatus,
    },
    server::api::{App, extract::Query, history, hosts},
    store::rounds::Listing,
};

const MAPPED_COMMITS: u16 = 30;
const NAMED_HOSTS: usize = 5;
const SCORED_HOSTS: usize = 12;
const OPEN_ROUNDS: u16 = 8;
const LATEST_ROUNDS: u16 = 5;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage<'a> {
    frame: Frame,
    branch: &'a Branch,
    map: HeatMap<'a>,
    open: Rounds,
    latest: Rounds,
    fleet: Fleet,
}

pub(super) async fn page(app: State<App>, frame: Frame, Query(paging): Query<Paging>) -> Page {
    let fleet = hosts::list(app.clone()).await?.0;
    let branch = history::branch(app.clone(), Query(paging.usually(MAPPED_COMMITS))).await?.0;
    let mut db = app.coordinator.db().await?;
    let open = Rounds::load(&mut db, Listing::Open, Paging::default().usually(OPEN_ROUNDS)).await?;
    let mut latest =
        Rounds::load(&mut db, Listing::Own, Paging::default().usually(LATEST_ROUNDS)).await?;
    latest.rounds.retain(|round| round.heading.state.is_over());
    html(&HomePage { frame, branch: &branch, map: HeatMap::of(&branch), open, latest, fleet })
}

impl HomePage<'_> {
    fn is_up_to_date(&self) -> bool {
        self.branch.tip_is_tested == Some(true)
    }

    /// Only a tip that has been tested is green.
    fn status(&self) -> &'static str {
        let verdict =
            self.branch.verdict.filter(|it| *it != Verdict::Qualified || self.is_up_to_date());
        verdict.map_or("pending", Verdict::as_str)
    }

    fn headline(&self) -> String {
        let Branch { branch, verdict, standings, .. } = self.branch;
        let state = match verdict {
            Some(Verdict::Qualified) => "qualified",
            Some(Verdict::Failed) => "failing",
            Some(Verdict::Inconclusive) | None => "not proven",
        };
        match standings.iter().find(|it| it.current).filter(|_| !self.is_up_to_date()) {
            Some(tested) => format!("{branch} was {state} at {}", tested.heading.short_commit()),
            None => format!("{branch} is {state}"),
        }
    }

    /// What broke first and where, for those who read no further.
    fn lead(&self, standing: &SuiteStatus) -> Option<String> {
        let Finding { scenario, scenarios, class, hosts, .. } = &standing.findings.first()?.finding;
        let verb = match class {
            _ if standing.stands != Verdict::Failed => return None,
            Class::Regression => "broke",
            Class::Costlier => "costs more",
            _ => "keeps failing",
        };
        let hosts = if hosts.len() > NAMED_HOSTS { show::hosts(hosts) } else { prose::list(hosts) };
        let doubt = if standing.current { "" } else { ", and has not run on the newest commit" };
        let subject = scenario.clone().unwrap_or_else(|| prose::count(scenarios.len(), "scenario"));
        Some(format!("{subject} {verb} on {hosts}{doubt}"))
    }

    fn culprit<'a>(&self, standing: &'a SuiteStatus) -> Option<&'a Candidate> {
        let first = standing.findings.first().filter(|_| standing.stands == Verdict::Failed)?;
        first.bisection.as_ref()?.at_fault()
    }

    fn round_on_tip(&self) -> Option<&Heading> {
        let tip = self.branch.untested_tip.as_ref()?.commit.as_str();
        let mut open = self.open.rounds.iter().map(|listed| &listed.heading);
        open.find(|it| it.commit.as_deref() == Some(tip) && it.is_qualification() && !it.partial)
    }

    /// Those of sets first.
    fn scores(&self) -> Vec<ScoreCard<'_>> {
        let cards = self.branch.standings.iter().flat_map(|standing| {
            let findings = standing.findings.iter().map(|traced| &traced.finding);
            ScoreCard::all_of(&standing.heading, &standing.scores, findings)
        });
        let mut cards = Vec::from_iter(cards.map(|card| card.shortened(SCORED_HOSTS)));
        cards.sort_by_key(|card| card.set.is_none());
        cards
    }

    fn has_findings(&self) -> bool {
        self.branch.standings.iter().any(|standing| !standing.findings.is_empty())
    }
}
