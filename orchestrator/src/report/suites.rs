//! Where each suite stands at the tip of the branch, and what that makes of the branch.

use std::{cmp::Reverse, collections::HashSet};

use muster_protocol::{Class, DEPLOY, Outcome, Verdict};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Report,
    round::{Cell, Heading},
    traced_findings::TracedFinding,
};
use crate::{
    model::config::Config,
    store::{self, Db, gauges},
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
    /// Those that are still open.
    pub findings: Vec<TracedFinding>,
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

            let mut findings = TracedFinding::all_of(db, round, &report).await?;
            findings.retain(|traced| is_open(&traced.finding, &spoken, config));
            let (stands, summary) = match findings.len() == report.findings.len() {
                true => (verdict, report.sentence()),
                false => remainder(&findings, verdict, config)
                    .or_else(|| unproven(&report, &spoken, config))
                    .unwrap_or_else(settled),
            };
            let current =
                standings.first().is_none_or(|newest| newest.heading.commit == report.round.commit);
            standings.push(Self { current, heading: report.round, stands, summary, findings });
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

/// The gravest of the findings that are left, with its sentence, if any holds a verdict.
fn remainder(
    findings: &[TracedFinding],
    verdict: Verdict,
    config: &Config,
) -> Option<(Verdict, String)> {
    let weighed = findings.iter().filter_map(|TracedFinding { finding, .. }| {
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

/// What did not run stays unproven, even when whatever kept it from running has been mended.
fn unproven(report: &Report, spoken: &HashSet<&str>, config: &Config) -> Option<(Verdict, String)> {
    // What a failed case blocks is part of its set's score.
    let is_excused = |root: &String| {
        report.findings.iter().any(|it| it.class == Class::Known && it.names(root))
            || config.scenario(root).is_some_and(|scenario| scenario.cases.is_some())
    };
    let Cell { scenario, host, .. } = report.cells.iter().find(|cell| {
        (cell.outcome == Some(Outcome::Error)
            || cell.cascade_of.as_ref().is_some_and(|root| !is_excused(root)))
            && spoken.contains(&*cell.scenario)
            && config.gates(&cell.scenario)
            && config.hosts.get(&cell.host).is_some_and(|host| host.required)
    })?;
    let sentence = format!("{scenario} was not proven on {host} in round {}.", report.round.round);
    (report.round.verdict != Some(Verdict::Qualified)).then_some((Verdict::Inconclusive, sentence))
}

fn settled() -> (Verdict, String) {
    (Verdict::Qualified, "Nothing that held its verdict is still open.".into())
}
