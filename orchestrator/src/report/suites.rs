//! Where each suite stands at the tip of the branch, and what that makes of the branch.

use std::{cmp::Reverse, collections::HashSet};

use muster_protocol::{Class, DEPLOY, RoundNumber, Verdict};
use muster_verdict::{Finding, Score};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, round::Heading, traced_findings::TracedFinding};
use crate::{
    model::config::Config,
    store::{
        self, Db,
        branch::{self, Unproven},
        gauges,
    },
};

/// A suite's latest whole round at the tip, for the scenarios that no later one of them has run.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Standing")]
pub struct SuiteStatus {
    #[serde(flatten)]
    pub heading: Heading,
    /// Whether it ran on the newest commit that has a verdict.
    pub current: bool,
    /// Its verdict, without what later rounds have settled.
    pub stands: Verdict,
    pub summary: String,
    /// The scenarios that it speaks for.
    #[serde(skip)]
    pub scenarios: Vec<String>,
    /// Those that are still open.
    pub findings: Vec<TracedFinding>,
    /// Without those of the sets that a later one has run.
    pub scores: Vec<Score>,
}

impl SuiteStatus {
    /// The first speaks for the branch.
    pub async fn all(db: &mut Db, config: &Config) -> store::Result<Vec<Self>> {
        let suites = Vec::from_iter(config.suites.keys().map(String::as_str).chain([""]));
        let mut latest = gauges::latest_rounds(db, &suites).await?;
        latest.sort_by_key(|standing| Reverse(standing.round));

        let mut standings: Vec<Self> = Vec::new();
        let mut unspoken: HashSet<&str> =
            config.names().map(String::as_str).chain([DEPLOY]).collect();
        for gauges::LatestRound { round, verdict, .. } in latest {
            if unspoken.is_empty() {
                break;
            }
            let report = Report::load(db, round).await?.ok_or(store::Error::RowNotFound)?;
            let scenarios = report.cells.iter().map(|cell| &*cell.scenario).chain([DEPLOY]);
            let spoken: HashSet<&str> = scenarios.filter_map(|name| unspoken.take(name)).collect();
            if spoken.is_empty() {
                continue;
            }

            let all = Vec::from_iter(&report.findings);
            let (stands, summary) = remainder(db, round, verdict, &all, &spoken, config)
                .await?
                .unwrap_or_else(|| (verdict, report.sentence()));
            let mut findings = TracedFinding::all_of(&report);
            findings.retain(|traced| is_open(&traced.finding, &spoken, config));
            let mut scores = report.scores;
            scores.retain(|score| score.scenario.as_deref().is_none_or(|set| spoken.contains(set)));
            let scenarios = spoken.into_iter().map(Into::into).collect();
            let current =
                standings.first().is_none_or(|newest| newest.heading.commit == report.round.commit);
            standings.push(Self {
                current,
                heading: report.round,
                stands,
                summary,
                scenarios,
                findings,
                scores,
            });
        }
        standings.sort_by_key(|standing| {
            Reverse((standing.of_the_branch().map(gravity), standing.stands == Verdict::Failed))
        });
        Ok(standings)
    }

    /// What it says of the newest commit. A failure on an older one may have been mended since, and
    /// may not.
    pub fn of_the_branch(&self) -> Option<Verdict> {
        match self.stands {
            verdict if self.current => Some(verdict),
            Verdict::Failed => Some(Verdict::Inconclusive),
            Verdict::Qualified | Verdict::Inconclusive => None,
        }
    }
}

pub(super) fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Qualified => 0,
        Verdict::Inconclusive => 1,
        Verdict::Failed => 2,
    }
}

fn is_open(finding: &Finding, spoken: &HashSet<&str>, config: &Config) -> bool {
    let concerned: Vec<&str> = match finding.class {
        Class::Host => finding.cascades.iter().map(String::as_str).collect(),
        _ => finding.subjects().collect(),
    };
    (concerned.iter().any(|name| spoken.contains(name))
        || concerned.is_empty() && spoken.contains(DEPLOY))
        && finding.hosts.iter().any(|host| config.hosts.contains_key(host))
}

/// What is left of a round's verdict if it only speaks for some of its scenarios, with a sentence.
/// None if all of it is.
pub(super) async fn remainder(
    db: &mut Db,
    round: RoundNumber,
    verdict: Verdict,
    all: &[&Finding],
    spoken: &HashSet<&str>,
    config: &Config,
) -> store::Result<Option<(Verdict, String)>> {
    let open = Vec::from_iter(all.iter().copied().filter(|it| is_open(it, spoken, config)));
    if open.len() == all.len() {
        return Ok(None);
    }
    let mut left = gravest(&open, verdict, config);
    if left.is_none() && verdict != Verdict::Qualified {
        // What did not run stays unproven, even when whatever kept it from running has been mended.
        let cells = branch::unproven(db, round).await?;
        let cell = cells.iter().find(|it| spoken.contains(&*it.scenario) && holds(it, all, config));
        left = cell.map(|Unproven { scenario, host, .. }| {
            (
                Verdict::Inconclusive,
                format!("{scenario} was not proven on {host} in round {round}."),
            )
        });
    }
    Ok(left.or_else(|| {
        Some((Verdict::Qualified, "Nothing that held its verdict is still open.".into()))
    }))
}

/// With its sentence, if any holds a verdict.
fn gravest(findings: &[&Finding], verdict: Verdict, config: &Config) -> Option<(Verdict, String)> {
    let weighed = findings.iter().filter_map(|finding| {
        let weight = match finding.class {
            _ if finding.cost.is_some() && finding.gate != Some(true) => return None,
            Class::Regression | Class::Failing | Class::Costlier => Verdict::Failed,
            Class::Undecided | Class::Drift => Verdict::Inconclusive,
            Class::Flaky | Class::Inherited | Class::Known | Class::Host | Class::Cheaper => {
                return None;
            }
        };
        let holds = config.gates(finding.subjects().next()?) && gravity(weight) <= gravity(verdict);
        holds.then(|| (weight, finding.summary.clone()))
    });
    weighed.min_by_key(|(weight, _)| Reverse(gravity(*weight)))
}

/// Whether it keeps a round from qualifying.
fn holds(cell: &Unproven, findings: &[&Finding], config: &Config) -> bool {
    // What a failed case blocks is part of its set's score.
    let is_excused = |root: &String| {
        findings.iter().any(|it| it.class == Class::Known && it.names(root))
            || config.scenario(root).is_some_and(|scenario| scenario.cases.is_some())
    };
    !cell.root.as_ref().is_some_and(is_excused)
        && config.gates(&cell.scenario)
        && config.hosts.get(&cell.host).is_some_and(|host| host.required)
}
