//! One scenario or set across the rounds of an imported campaign.

use std::collections::HashSet;

use muster_protocol::{Class, Outcome, RoundNumber, measure::Measures, prose};

use super::{Band, ChangePoint, MeasuredCommit, Point, ScenarioHistory, hosts};
use crate::{
    model::config::Config,
    report::{Paging, Report, round::Cell},
    store::{self, Db, imported_files, scenario_results::Gap},
};

impl ScenarioHistory {
    /// None if there is no such campaign.
    pub async fn imported(
        db: &mut Db,
        config: &Config,
        campaign: &str,
        scenario: &str,
        paging: Paging,
    ) -> store::Result<Option<Self>> {
        if !imported_files::campaigns(db).await?.iter().any(|known| known == campaign) {
            return Ok(None);
        }
        let (from, limit) = (paging.highest(), paging.to_fetch());
        let rounds = imported_files::rounds_with(db, campaign, scenario, from, limit).await?;
        let names = Vec::from_iter(rounds.iter().map(|it| (campaign.to_owned(), it.to_string())));
        let reports = Report::page_of_imported(db, config, &names).await?;
        // If there are more, the oldest only tells which falls began before the page.
        let has_more = rounds.len() > paging.limit().min(reports.len());
        let judged = Vec::from_iter(rounds.into_iter().zip(&reports));
        let next = judged.last().filter(|_| has_more).map(|(round, _)| round.0);

        let (mut commits, mut change_points) = (Vec::new(), Vec::new());
        let mut fallen = HashSet::new();
        for (round, report) in judged.into_iter().rev() {
            let results = RoundResults { report, round, scenario };
            let changes = results.change_points(&mut fallen);
            if Some(round.0) != next {
                commits.push(results.measured());
                change_points.extend(changes);
            }
        }
        commits.reverse();
        change_points.reverse();
        Ok(Some(Self {
            scenario: scenario.to_owned(),
            campaign: Some(campaign.to_owned()),
            is_set: config.is_set(scenario),
            hosts: hosts(&commits, config),
            commits,
            change_points,
            bisections: Vec::new(),
            open_bisections: Vec::new(),
            signatures: Vec::new(),
            next,
        }))
    }
}

struct RoundResults<'a> {
    report: &'a Report,
    round: RoundNumber,
    scenario: &'a str,
}

impl RoundResults<'_> {
    /// A set has none of its own.
    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.report.cells.iter().filter(|cell| cell.name() == self.scenario)
    }

    fn commit(&self) -> String {
        self.report.round.commit.clone().unwrap_or_else(|| "unknown".to_owned())
    }

    fn measured(&self) -> MeasuredCommit {
        let point = |host, rate| Point::new(host, self.round, rate, Measures::new());
        let scores =
            self.report.scores.iter().filter(|it| it.scenario.as_deref() == Some(self.scenario));
        let of_set = scores.map(|score| Point {
            baseline: score.baseline.map(|level| Band::of_score(level, score.rate.runs)),
            ..point(&score.host, score.rate)
        });
        let plain = self.cells().filter_map(|cell| Some(point(&cell.host, cell.rate?)));
        let points = Vec::from_iter(of_set.chain(plain));

        let mut told: HashSet<&str> = points.iter().map(|point| &*point.host).collect();
        let of_cases = self.report.cells.iter().filter(|cell| cell.scenario == self.scenario);
        let gaps = self.cells().chain(of_cases).filter_map(|cell| {
            let outcome =
                cell.outcome.filter(|it| matches!(it, Outcome::Blocked | Outcome::Error))?;
            let (host, cascade_of) = (cell.host.clone(), cell.cascade_of.clone());
            told.insert(&cell.host).then_some(Gap { round: self.round, host, outcome, cascade_of })
        });
        let gaps = gaps.collect();
        let subject = format!("Round {}", self.report.round.name());
        let round = self.round;
        MeasuredCommit {
            commit: self.commit(),
            subject,
            dropped: false,
            round,
            points,
            gaps,
            rounds: vec![round],
        }
    }

    /// `fallen` has the hosts on which the rounds before left it failing.
    fn change_points(&self, fallen: &mut HashSet<String>) -> Vec<ChangePoint> {
        let point = |mended, hosts, summary| ChangePoint {
            round: self.round,
            commit: self.commit(),
            mended,
            culprit: None,
            open: false,
            hosts,
            summary,
            depth: self.round.0,
        };
        let passing = self.cells().filter(|cell| cell.outcome == Some(Outcome::Passed));
        let mended = Vec::from_iter(passing.filter_map(|cell| fallen.take(&cell.host)));
        let summary = format!("{} passes again on {}.", self.scenario, prose::list(&mended));
        let mut points = Vec::from_iter((!mended.is_empty()).then(|| point(true, mended, summary)));

        let regressions =
            self.report.findings.iter().filter(|finding| {
                finding.class == Class::Regression && finding.names(self.scenario)
            });
        // A lasting fall of a score becomes its baseline, which is no mend.
        if self.cells().next().is_none() {
            fallen.retain(|host| regressions.clone().any(|it| it.hosts.contains(host)));
        }
        for finding in regressions {
            let new = finding.hosts.iter().filter(|&host| fallen.insert(host.clone()));
            let new = Vec::from_iter(new.cloned());
            points.extend((!new.is_empty()).then(|| point(false, new, finding.summary.clone())));
        }
        points
    }
}
