//! How the branch stands, and how its commits fared.

use std::{cmp::Reverse, collections::HashSet};

use muster_protocol::{Class, Commit, RoundNumber, Verdict};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Paging, by_commit, findings::TracedFinding};
use crate::{
    config::Config,
    report::{Heading, Report},
    store::{
        self, Db, gauges,
        history::{self, Spread},
        rounds::{self, Listing, Round},
    },
};

#[derive(Serialize, JsonSchema)]
pub struct Branch {
    pub project: String,
    pub branch: String,
    /// Each suite's latest whole round at the tip. The first speaks for the branch: it is the worst
    /// of those on the newest commit.
    pub standings: Vec<Standing>,
    /// Newest first. It is their rounds that `limit` counts.
    pub commits: Vec<TestedCommit>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Standing {
    #[serde(flatten)]
    pub heading: Heading,
    pub sentence: String,
    pub findings: Vec<TracedFinding>,
}

#[derive(Serialize, JsonSchema)]
pub struct TestedCommit {
    pub commit: Commit,
    pub subject: String,
    /// The worst among the latest rounds of its suites, and the round that gave it.
    pub verdict: Option<Verdict>,
    pub round: RoundNumber,
    /// Each from the latest round that has it.
    pub scenarios: Vec<Tile>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tile {
    #[serde(flatten)]
    pub spread: Spread,
    /// That of its gravest finding.
    pub class: Option<Class>,
}

impl Branch {
    pub async fn load(db: &mut Db, config: &Config, paging: Paging) -> store::Result<Self> {
        let mut rounds =
            rounds::list(db, Listing::Branch, paging.highest(), paging.to_fetch()).await?;
        let next = paging.cut(&mut rounds, |round| round.number.0);
        let mut spreads = history::spreads(db, &rounds).await?;
        let findings = history::findings(db, &rounds).await?;

        let commits = by_commit(&rounds).into_iter().map(|rounds| {
            let is_ours = |spread: &mut Spread| rounds.iter().any(|it| it.number == spread.round);
            TestedCommit::new(&rounds, spreads.extract_if(.., is_ours), &findings)
        });
        Ok(Self {
            project: config.project.name.clone(),
            branch: config.project.branch.clone(),
            commits: commits.collect(),
            standings: standings(db, config).await?,
            next,
        })
    }
}

async fn standings(db: &mut Db, config: &Config) -> store::Result<Vec<Standing>> {
    let suites = Vec::from_iter(config.suites.keys().map(String::as_str).chain([""]));
    let mut latest = gauges::standings(db, &suites).await?;
    latest.sort_by_key(|standing| Reverse(standing.round));

    let mut standings = Vec::new();
    for gauges::Standing { round, .. } in latest {
        let report = Report::load(db, round).await?.ok_or(store::Error::RowNotFound)?;
        let (sentence, findings) =
            (report.sentence(), TracedFinding::all_of(db, round, &report).await?);
        standings.push(Standing { heading: report.round, sentence, findings });
    }
    let tip = standings.first().and_then(|newest| newest.heading.commit.clone());
    standings.sort_by_key(|Standing { heading, .. }| {
        Reverse((heading.commit == tip).then(|| gravity(heading.verdict)))
    });
    Ok(standings)
}

fn gravity(verdict: Option<Verdict>) -> u8 {
    match verdict {
        Some(Verdict::Qualified) => 0,
        Some(Verdict::Inconclusive) | None => 1,
        Some(Verdict::Failed) => 2,
    }
}

impl TestedCommit {
    /// The `rounds` and the `spreads` come newest first.
    fn new(
        rounds: &[&Round],
        spreads: impl Iterator<Item = Spread>,
        findings: &[(RoundNumber, Finding)],
    ) -> Self {
        let mut suites = HashSet::new();
        let latest = rounds.iter().copied().filter(|round| suites.insert(&round.suite));
        let worst = latest.min_by_key(|round| Reverse(gravity(round.verdict))).unwrap_or(rounds[0]);

        let mut scenarios = HashSet::new();
        let tiles = spreads.filter(|it| scenarios.insert(it.scenario.clone())).map(|spread| {
            let own = findings.iter().find(|(round, finding)| {
                *round == spread.round && finding.scenario.as_ref() == Some(&spread.scenario)
            });
            Tile { class: own.map(|(_, finding)| finding.class), spread }
        });
        Self {
            commit: worst.commit.clone(),
            subject: worst.subject.clone(),
            verdict: worst.verdict,
            round: worst.number,
            scenarios: tiles.collect(),
        }
    }
}
