//! Where a scenario fell, and where it was mended.

use std::collections::BTreeMap;

use muster_protocol::{Class, Commit, RoundNumber};
use muster_verdict::{Basis, Finding};
use schemars::JsonSchema;
use serde::Serialize;

use super::MeasuredCommit;
use crate::{
    model::{bisection::Bisection, purpose::Purpose},
    store::{self, Db, branch, rounds::Round, scenario_results::Gap},
};

/// A round that found a regression on these hosts, or found one mended.
#[derive(Serialize, JsonSchema)]
pub struct ChangePoint {
    pub round: RoundNumber,
    /// The one on which it was found, which may be well after the one at fault.
    pub commit: String,
    pub mended: bool,
    /// Of a fall, if a bisection has named it, or the commit before was the last good one.
    pub culprit: Option<Culprit>,
    /// Whether it is a fall that is not yet mended on all of its hosts.
    pub open: bool,
    pub hosts: Vec<String>,
    pub summary: String,
    #[serde(skip)]
    pub(super) depth: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Culprit {
    pub commit: Commit,
    pub subject: String,
}

impl ChangePoint {
    /// Newest first. A regression is found again in each round until it is mended, and only the
    /// first time counts.
    pub(super) async fn all_of(
        db: &mut Db,
        scenario: &str,
        rounds: &[Round],
        gaps: &[Gap],
        bisections: &[Bisection],
    ) -> store::Result<Vec<Self>> {
        let mut findings = branch::findings(db, rounds, Some(scenario)).await?;
        findings.retain(|(_, it)| it.class == Class::Regression && it.names(scenario));
        let mut mends = branch::mends(db, rounds).await?;
        mends.retain(|(_, mend)| mend.scenario == scenario);
        let mut judged =
            Vec::from_iter(rounds.iter().filter(|it| it.purpose == Purpose::Qualification));
        judged.sort_by_key(|round| (round.depth, round.number));

        // By host, the index of the point that opened it, unless that came before these rounds.
        let mut open: BTreeMap<&String, Option<usize>> = BTreeMap::new();
        let (mut points, mut previous) = (Vec::new(), None);
        for round in judged {
            for (_, mend) in mends.iter().filter(|(at, _)| *at == round.number) {
                open.retain(|host, _| !mend.hosts.contains(host));
                points.push(Self {
                    mended: true,
                    ..Self::new(round, mend.hosts.clone(), &mend.summary)
                });
            }
            let regressions = findings.iter().filter(|(at, _)| *at == round.number).map(|it| &it.1);
            // One can also end with no mend, as that of a deployment does, or one that is accepted.
            if round.verdict.is_some() && !round.partial {
                let gave_none = |host: &String| {
                    gaps.iter().any(|it| it.round == round.number && it.host == *host)
                };
                open.retain(|host, _| {
                    gave_none(host) || regressions.clone().any(|it| it.hosts.contains(host))
                });
            }
            for finding in regressions {
                let new = Vec::from_iter(finding.hosts.iter().filter(|it| !open.contains_key(it)));
                let index =
                    (finding.basis != Basis::Open && !new.is_empty()).then_some(points.len());
                open.extend(new.iter().map(|&host| (host, index)));
                points.extend(index.map(|_| Self {
                    culprit: culprit(finding, round, previous, rounds, bisections),
                    ..Self::new(round, new.into_iter().cloned().collect(), &finding.summary)
                }));
            }
            previous = Some(round);
        }
        open.into_values().flatten().for_each(|index| points[index].open = true);
        points.reverse();
        Ok(points)
    }

    fn new(round: &Round, hosts: Vec<String>, summary: &str) -> Self {
        Self {
            round: round.number,
            commit: round.commit.to_string(),
            mended: false,
            culprit: None,
            open: false,
            hosts,
            summary: summary.to_owned(),
            depth: round.depth,
        }
    }

    pub fn is_found_at(&self, measured: &MeasuredCommit) -> bool {
        measured.rounds.contains(&self.round)
    }

    pub fn blames(&self, commit: &str) -> bool {
        self.culprit.as_ref().is_some_and(|culprit| culprit.commit.as_str() == commit)
    }
}

fn culprit(
    finding: &Finding,
    found: &Round,
    previous: Option<&Round>,
    rounds: &[Round],
    bisections: &[Bisection],
) -> Option<Culprit> {
    let good = match &finding.last_good {
        Some(good) => rounds.iter().find(|round| round.number == good.round),
        None => previous,
    };
    let suspects = good.map(|good| good.depth + 1..=found.depth);
    let is_suspect = |commit: &Commit| {
        let round = rounds.iter().find(|round| round.commit == *commit);
        round.zip(suspects.as_ref()).is_some_and(|(round, depths)| depths.contains(&round.depth))
    };
    let named = bisections.iter().filter(|it| it.measure.is_none()).find_map(|bisection| {
        let is_this_search =
            bisection.bad == found.commit && good.is_some_and(|it| it.commit == bisection.good);
        bisection.at_fault().filter(|it| is_this_search || is_suspect(&it.commit))
    });
    // Slow decay has no one commit.
    let is_alone = finding.basis != Basis::Decay
        && good.is_some_and(|it| found.parent.as_ref() == Some(&it.commit));
    let (commit, subject) = named
        .map(|it| (&it.commit, &it.subject))
        .or(is_alone.then_some((&found.commit, &found.subject)))?;
    Some(Culprit { commit: commit.clone(), subject: subject.clone() })
}
