//! One scenario or set across the branch's commits.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{AttemptId, Class, Commit, RoundNumber};
use muster_verdict::{Finding, Mend, Rate, rate};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Paging, by_commit, round::SightedSignature};
use crate::{
    model::{
        bisection::Bisection,
        config::{Config, Placed},
        purpose::Purpose,
        signature::Signature,
    },
    store::{
        self, Db, bisections,
        branch::{self, Sample},
        rounds::{self, Listing, Round},
    },
};

const LISTED_BISECTIONS: i64 = 10;
/// The rounds before a page that tell which regressions were open already. Most may be probes.
const LEAD_IN: i64 = 100;

#[derive(Serialize, JsonSchema)]
pub struct ScenarioHistory {
    pub scenario: String,
    /// Those that have a point.
    pub hosts: Vec<String>,
    /// Newest first. It is their rounds that `limit` counts.
    pub commits: Vec<MeasuredCommit>,
    /// Newest first.
    pub change_points: Vec<ChangePoint>,
    /// The latest ten.
    pub bisections: Vec<Bisection>,
    /// Of the failures on these commits, the most frequent first.
    pub signatures: Vec<Recurrence>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct MeasuredCommit {
    pub commit: Commit,
    pub subject: String,
    /// Its latest.
    pub round: RoundNumber,
    pub points: Vec<Point>,
}

/// All of one host's attempts on one commit, reruns and bisections included. Of a set, only the
/// first at each case.
#[derive(Serialize, JsonSchema)]
pub struct Point {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub rate: Rate,
    /// This and `tokens` are medians.
    pub seconds: Option<f64>,
    pub tokens: Option<f64>,
    /// The latest that failed, or else the latest.
    pub attempt: AttemptId,
}

/// A round that found a regression on these hosts, or found one mended.
#[derive(Serialize, JsonSchema)]
pub struct ChangePoint {
    pub round: RoundNumber,
    pub commit: Commit,
    pub mended: bool,
    pub hosts: Vec<String>,
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Recurrence {
    #[serde(flatten)]
    pub sighted: SightedSignature,
    pub failures: usize,
    pub hosts: BTreeSet<String>,
    /// The latest that has it.
    pub attempt: AttemptId,
}

impl ScenarioHistory {
    /// None if no host ever ran it, and the config does not have it either.
    pub async fn load(
        db: &mut Db,
        config: &Config,
        scenario: &str,
        paging: Paging,
    ) -> store::Result<Option<Self>> {
        let is_case = |placed: &&Placed| placed.case.is_some() && placed.name() == scenario;
        let cases = config.scenarios.values().filter(is_case).map(|it| &*it.scenario.name);
        let cases = Vec::from_iter(cases);
        let listing = Listing::Running(cases.first().unwrap_or(&scenario));
        let mut rounds =
            rounds::list(db, listing, paging.highest(), paging.to_fetch() + LEAD_IN).await?;
        if rounds.is_empty() && config.scenario(scenario).is_none() {
            return Ok(None);
        }
        let (findings, mends) =
            (branch::findings(db, &rounds).await?, branch::mends(db, &rounds).await?);
        let mut change_points = change_points(scenario, &rounds, &findings, &mends);
        let next = paging.cut(&mut rounds, |round| round.number.0);
        change_points.retain(|point| Some(point.round.0) > next);

        let samples = if cases.is_empty() {
            branch::samples(db, &[scenario], &rounds).await?
        } else {
            // Reruns and probes go to the most solid cases, and would raise the score.
            rounds.retain(|round| round.purpose == Purpose::Qualification);
            let (mut samples, mut seen) =
                (branch::samples(db, &cases, &rounds).await?, HashSet::new());
            samples.retain(|it| seen.insert((it.round, it.scenario.clone(), it.host.clone())));
            samples
        };
        let mut hosts: IndexSet<&str> = samples.iter().map(|sample| &*sample.host).collect();
        hosts.sort_by_cached_key(|host| config.hosts.get_index_of(*host).unwrap_or(usize::MAX));
        let commits = by_commit(&rounds).into_iter().map(|rounds| {
            let is_ours =
                |sample: &&Sample| rounds.iter().any(|round| round.number == sample.round);
            let ours: Vec<&Sample> = samples.iter().filter(is_ours).collect();
            MeasuredCommit {
                commit: rounds[0].commit.clone(),
                subject: rounds[0].subject.clone(),
                round: rounds[0].number,
                points: hosts.iter().filter_map(|host| Point::of(host, &ours)).collect(),
            }
        });
        Ok(Some(Self {
            scenario: scenario.to_owned(),
            commits: commits.collect(),
            hosts: hosts.into_iter().map(Into::into).collect(),
            change_points,
            bisections: bisections::of_scenario(db, scenario, LISTED_BISECTIONS).await?,
            signatures: recurrences(db, &samples).await?,
            next,
        }))
    }
}

impl Point {
    fn of(host: &str, samples: &[&Sample]) -> Option<Self> {
        let ours: Vec<_> = samples.iter().filter(|sample| sample.host == host).collect();
        let telling = ours.iter().max_by_key(|sample| (!sample.passed, sample.id))?;
        let passes = ours.iter().filter(|sample| sample.passed).count();
        Some(Self {
            host: host.to_owned(),
            rate: rate(passes as u32, ours.len() as u32),
            seconds: median(ours.iter().filter_map(|sample| sample.seconds)),
            tokens: median(ours.iter().filter_map(|sample| sample.tokens)),
            attempt: telling.id,
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// A regression is found again in each round until it is mended, and only the first time counts.
fn change_points(
    scenario: &str,
    rounds: &[Round],
    findings: &[(RoundNumber, Finding)],
    mends: &[(RoundNumber, Mend)],
) -> Vec<ChangePoint> {
    let (mut open, mut points) = (BTreeSet::new(), Vec::new());
    let mut rounds =
        Vec::from_iter(rounds.iter().filter(|round| round.purpose == Purpose::Qualification));
    rounds.sort_by_key(|round| (round.depth, round.number));
    for round in rounds {
        let point = |mended, hosts, summary: &str| ChangePoint {
            round: round.number,
            commit: round.commit.clone(),
            mended,
            hosts,
            summary: summary.to_owned(),
        };
        for (_, mend) in
            mends.iter().filter(|(at, mend)| *at == round.number && mend.scenario == scenario)
        {
            open.retain(|host| !mend.hosts.contains(host));
            points.push(point(true, mend.hosts.clone(), &mend.summary));
        }
        let regressions = findings.iter().filter(|(at, finding)| {
            *at == round.number && finding.class == Class::Regression && finding.names(scenario)
        });
        // One can also end with no mend, as that of a deployment does, or one that is accepted.
        if round.verdict.is_some() && !round.partial {
            open.retain(|host| {
                regressions.clone().any(|(_, finding)| finding.hosts.contains(host))
            });
        }
        for (_, Finding { hosts, summary, .. }) in regressions {
            let new =
                Vec::from_iter(hosts.iter().filter(|host| open.insert((*host).clone())).cloned());
            points.extend((!new.is_empty()).then(|| point(false, new, summary)));
        }
    }
    points.reverse();
    points
}

async fn recurrences(db: &mut Db, samples: &[Sample]) -> store::Result<Vec<Recurrence>> {
    let mut failures: IndexMap<&str, (&Signature, Vec<&Sample>)> = IndexMap::new();
    for sample in samples.iter().rev() {
        if let Some(signature) = &sample.signature {
            failures.entry(&signature.id).or_insert((signature, Vec::new())).1.push(sample);
        }
    }
    failures.sort_by(|_, ours, _, theirs| theirs.1.len().cmp(&ours.1.len()));

    let signatures = Vec::from_iter(failures.values().map(|(signature, _)| *signature));
    let recurrences =
        SightedSignature::all_of(db, &signatures).await?.into_iter().filter_map(|sighted| {
            let (_, samples) = failures.get(&*sighted.signature.id)?;
            Some(Recurrence {
                failures: samples.len(),
                hosts: samples.iter().map(|sample| sample.host.clone()).collect(),
                attempt: samples.first()?.id,
                sighted,
            })
        });
    Ok(recurrences.collect())
}
