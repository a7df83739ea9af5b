//! The round document. Text, JSON, Markdown, JUnit and HTML are all renderings of this one value.

mod heading;
mod imported;
mod junit;
mod markdown;
mod text;

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{
    DEPLOY, Digest, Outcome, RoundNumber, RoundState, evidence::Log, prose, wire::Fault,
};
use muster_verdict::{Finding, Labels};
use serde::Serialize;

pub use self::heading::Heading;
use crate::{
    grading::Grade,
    judging::{JudgedCell, Observations},
    plan::Plan,
    store::{self, Db, attempts, judgements, rounds},
};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub round: Heading,
    pub hosts: Vec<Host>,
    pub cells: Vec<Cell>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Host {
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on it.
    pub fault: Option<Fault>,
    /// What its latest deployment in the round printed.
    pub deploy_output: Option<Digest>,
    /// The ingested logs of an imported round, which need not belong to any cell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<Digest>,
}

#[derive(Serialize)]
pub struct Cell {
    pub scenario: String,
    pub host: String,
    /// Always null: a host has one set-up.
    variant: (),
    pub outcome: Option<Outcome>,
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
    pub attempts: Vec<Attempt>,
}

#[derive(Default, Serialize)]
pub struct Attempt {
    #[serde(skip)]
    pub id: attempts::AttemptId,
    /// None until it is graded.
    pub outcome: Option<Outcome>,
    pub counted: bool,
    pub seconds: Option<f64>,
    pub session: Option<Digest>,
    pub log: Option<Digest>,
    pub reply: Option<Digest>,
    pub output: Option<Digest>,
    #[serde(flatten)]
    pub grade: Grade,
}

/// A scenario's cells, in the order of [`Report::hosts`].
pub type Row<'a> = Vec<Option<&'a Cell>>;

impl Report {
    pub async fn load(db: &mut Db, number: RoundNumber) -> store::Result<Option<Self>> {
        let Some(round) = rounds::get(db, number).await? else { return Ok(None) };
        let plan = rounds::planned(db, number).await?.plan;
        Self::of(db, round, &plan).await.map(Some)
    }

    /// A finished round reads as it was judged. Any other is judged as far as it has come.
    pub async fn of(db: &mut Db, round: rounds::Round, plan: &Plan) -> store::Result<Self> {
        let observations = Observations::load(db, round.number).await?;
        let (cells, findings) = if round.state == RoundState::Finished {
            (
                judgements::cells(db, round.number).await?,
                judgements::findings(db, round.number).await?,
            )
        } else {
            let judged = observations.judge(plan, round.state);
            (judged.cells, judged.findings)
        };

        let hosts = plan.hosts.iter().map(|(name, host)| Host {
            name: name.clone(),
            labels: host.labels.clone(),
            required: host.required,
            fault: observations.faults.get(name).cloned(),
            deploy_output: (observations.attempts.iter())
                .rfind(|attempt| attempt.scenario == DEPLOY && attempt.host == *name)
                .and_then(|attempt| attempt.evidence.as_ref()?.action.output),
            sessions: Vec::new(),
        });
        let hosts = hosts.collect();

        let mut attempts: HashMap<(String, String), Vec<Attempt>> = HashMap::new();
        for attempt in observations.attempts {
            let cell = (attempt.scenario.clone(), attempt.host.clone());
            attempts.entry(cell).or_default().push(attempt.into());
        }
        let cells = cells.into_iter().map(|cell| {
            let attempts = attempts.remove(&(cell.scenario.clone(), cell.host.clone()));
            Cell::new(cell, attempts.unwrap_or_default())
        });
        Ok(Self { round: round.into(), hosts, cells: cells.collect(), findings })
    }

    pub fn rows(&self) -> IndexMap<&str, Row<'_>> {
        let columns: HashMap<&str, usize> =
            self.hosts.iter().map(|host| &*host.name).zip(0..).collect();
        let mut rows = IndexMap::new();
        for cell in &self.cells {
            let row = rows.entry(&*cell.scenario).or_insert_with(|| vec![None; self.hosts.len()]);
            if let Some(&column) = columns.get(&*cell.host) {
                row[column] = Some(cell);
            }
        }
        rows
    }

    /// The cells in which a finding's trouble started.
    pub fn roots<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Cell> {
        self.cells.iter().filter(move |cell| {
            finding.hosts.contains(&cell.host)
                && match &finding.scenario {
                    Some(scenario) => cell.scenario == *scenario,
                    None => cell.outcome == Some(Outcome::Error),
                }
        })
    }

    /// Such as "9 passed, 3 root failures, 6 cascades, 1 finding".
    pub fn tally(&self) -> String {
        let those = |outcome| {
            let is_own = |cell: &&Cell| cell.outcome == outcome && cell.cascade_of.is_none();
            self.cells.iter().filter(is_own).count()
        };
        let cascades = self.cells.iter().filter(|cell| cell.cascade_of.is_some()).count();
        let counted = |number, noun| (number, prose::count(number, noun));
        let plain = |number, word| (number, format!("{number} {word}"));

        let parts = [
            plain(those(Some(Outcome::Passed)), "passed"),
            counted(those(Some(Outcome::Failed)), "root failure"),
            counted(cascades, "cascade"),
            plain(those(Some(Outcome::Blocked)), "blocked"),
            counted(those(Some(Outcome::Error)), "error"),
            plain(those(Some(Outcome::Skipped)), "skipped"),
            plain(those(Some(Outcome::Cancelled)), "cancelled"),
            plain(those(None), "to go"),
            counted(self.findings.len(), "finding"),
        ];
        let present = parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part);
        let tally = present.collect::<Vec<_>>().join(", ");
        if tally.is_empty() { "no results".into() } else { tally }
    }
}

impl Cell {
    fn new(judged: JudgedCell, attempts: Vec<Attempt>) -> Self {
        let JudgedCell { scenario, host, outcome, cascade_of, reason } = judged;
        Self { scenario, host, variant: (), outcome, cascade_of, reason, attempts }
    }

    /// A sign that tells outcomes apart without colour.
    pub fn mark(&self) -> char {
        if self.cascade_of.is_some() { '↳' } else { mark(self.outcome) }
    }

    pub fn word(&self) -> &'static str {
        self.outcome.map_or("pending", Outcome::as_str)
    }

    /// The attempt that gave the cell its outcome.
    pub fn telling_attempt(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.counted && attempt.outcome == self.outcome)
    }
}

pub fn mark(outcome: Option<Outcome>) -> char {
    match outcome {
        Some(Outcome::Passed) => '✓',
        Some(Outcome::Failed) => '✗',
        Some(Outcome::Blocked) => '↳',
        Some(Outcome::Error) => '!',
        Some(Outcome::Skipped) => '–',
        Some(Outcome::Cancelled) => '∅',
        None => '…',
    }
}

impl Attempt {
    /// What is worth knowing of its evidence, whatever its outcome.
    pub fn remarks(&self) -> Vec<String> {
        let Grade { tests, log_incomplete, damaged_lines, .. } = &self.grade;
        let damage = format!("its log has {}", prose::count(*damaged_lines, "damaged line"));
        let remarks = [
            tests.as_ref().map(|tests| tests.counts.to_string()),
            log_incomplete.then(|| "its log is incomplete".to_owned()),
            (*damaged_lines > 0).then_some(damage),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// Its stored evidence, each piece with a word for what it is.
    pub fn evidence(&self) -> Vec<(&'static str, Digest)> {
        let of_checks = self.grade.checks.iter().flat_map(|check| {
            [
                ("check output", check.attachments.output),
                ("screenshot", check.attachments.screenshot),
            ]
        });
        let own = [("reply", self.reply), ("output", self.output), ("log", self.log)];
        let reports = self.grade.tests.iter().flat_map(|tests| &tests.reports);
        own.into_iter()
            .chain(reports.map(|digest| ("report", Some(*digest))))
            .chain(of_checks)
            .filter_map(|(what, digest)| Some((what, digest?)))
            .collect()
    }
}

impl From<attempts::Attempt> for Attempt {
    fn from(attempts::Attempt { id, counted, evidence, graded, .. }: attempts::Attempt) -> Self {
        let evidence = evidence.as_ref();
        Self {
            id,
            counted,
            outcome: graded.as_ref().map(|graded| graded.outcome),
            seconds: evidence.map(|evidence| evidence.action.duration.as_millis() as f64 / 1000.0),
            session: graded.as_ref().and_then(|graded| graded.session),
            log: evidence.and_then(|evidence| evidence.log.as_ref()).and_then(Log::content),
            reply: evidence.and_then(|evidence| evidence.reply),
            output: evidence.and_then(|evidence| evidence.action.output),
            grade: graded.map(|graded| graded.grade).unwrap_or_default(),
        }
    }
}
