//! The home page: how the branch stands, and what is going on.

use std::collections::HashMap;

use askama::Template;
use axum::extract::State;
use indexmap::IndexMap;
use muster_protocol::{Class, Verdict, prose};
use muster_verdict::Finding;

use super::{Frame, Page, html, show};
use crate::{
    report::{
        Paging,
        branch::{Branch, TestedCommit, Tile},
        fleet::Fleet,
        rounds::{Only, Rounds},
        suites::SuiteStatus,
    },
    server::api::{App, extract::Query, hosts},
};

const MAPPED_ROUNDS: u16 = 30;
/// Of more scenarios than this, those with trouble get the columns.
const MAPPED_SCENARIOS: usize = 40;
const NAMED_HOSTS: usize = 5;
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

struct HeatMap<'a> {
    scenarios: Vec<&'a str>,
    left_out: usize,
    rows: Vec<(&'a TestedCommit, Vec<Option<&'a Tile>>)>,
}

pub(super) async fn page(app: State<App>, frame: Frame, Query(paging): Query<Paging>) -> Page {
    let fleet = hosts::list(app.clone()).await?.0;
    let (config, mut db) = (app.config()?, app.coordinator.db().await?);
    let branch = Branch::load(&mut db, &config, paging.usually(MAPPED_ROUNDS)).await?;
    let open =
        Rounds::load(&mut db, Some(Only::Open), Paging::default().usually(OPEN_ROUNDS)).await?;
    let mut latest = Rounds::load(&mut db, None, Paging::default().usually(LATEST_ROUNDS)).await?;
    latest.rounds.retain(|round| round.heading.state.is_over());
    let map = HeatMap::of(&branch.commits);
    html(&HomePage { frame, branch: &branch, map, open, latest, fleet })
}

impl HomePage<'_> {
    fn status(&self) -> &'static str {
        self.branch.verdict.map_or("pending", Verdict::as_str)
    }

    fn headline(&self) -> String {
        let state = match self.branch.verdict {
            Some(Verdict::Qualified) => "qualified",
            Some(Verdict::Failed) => "failing",
            Some(Verdict::Inconclusive) | None => "not proven",
        };
        format!("{} is {state}", self.branch.branch)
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

    fn has_findings(&self) -> bool {
        self.branch.standings.iter().any(|standing| !standing.findings.is_empty())
    }
}

impl<'a> HeatMap<'a> {
    fn of(commits: &'a [TestedCommit]) -> Self {
        let mut has_trouble: IndexMap<&str, bool> = IndexMap::new();
        for tile in commits.iter().flat_map(|commit| &commit.scenarios) {
            *has_trouble.entry(&tile.spread.scenario).or_default() |=
                !["passed", "skipped"].contains(&tile.word());
        }
        let left_out = has_trouble.len().saturating_sub(MAPPED_SCENARIOS);
        if left_out > 0 {
            has_trouble.sort_by_cached_key(|_, has_trouble| !has_trouble);
        }
        let scenarios: Vec<&str> = has_trouble.into_keys().take(MAPPED_SCENARIOS).collect();

        let rows = commits.iter().map(|commit| {
            let tiles: HashMap<&str, &Tile> =
                commit.scenarios.iter().map(|tile| (&*tile.spread.scenario, tile)).collect();
            (commit, scenarios.iter().map(|name| tiles.get(name).copied()).collect())
        });
        Self { rows: rows.collect(), scenarios, left_out }
    }
}

impl Tile {
    fn word(&self) -> &'static str {
        let spread = &self.spread;
        match self.class {
            Some(class @ (Class::Known | Class::Undecided | Class::Drift)) => class.as_str(),
            _ if spread.failed > 0 => "failed",
            _ if spread.cascades > 0 => "cascade",
            _ if spread.errors > 0 => "error",
            Some(class @ Class::Flaky) => class.as_str(),
            _ if spread.passed > 0 => "passed",
            _ => "skipped",
        }
    }

    fn hosts(&self) -> i64 {
        self.spread.passed + self.spread.failed + self.spread.cascades + self.spread.errors
    }

    /// From 1 to 3, by the share of hosts on which it failed; 0 if that holds no verdict.
    fn heat(&self) -> i64 {
        if self.gate && self.word() == "failed" {
            (3 * self.spread.failed + self.hosts() - 1) / self.hosts()
        } else {
            0
        }
    }
}
