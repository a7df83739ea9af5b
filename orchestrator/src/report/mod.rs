//! The round document. Text, JSON, Markdown, JUnit and HTML are all renderings of this one value.

mod change;
mod conflicts;
pub mod fleet;
mod format;
mod heading;
mod imported;
mod junit;
pub mod markdown;
mod receipt;
mod sentence;
mod stored;
mod text;

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{Class, Digest, Outcome, RoundNumber, prose, wire::Fault};
use muster_verdict::{Finding, Labels, Mend, Rate, rate};
use serde::{Serialize, Serializer};

pub use self::{format::Format, heading::Heading, receipt::NotRun};
use crate::{
    bisection::Found,
    comparison::Comparison,
    config::{runner_of, variant_of},
    grading::{Grade, Signature},
    judging::JudgedCell,
    plan::{LeftOut, change::Refs},
    store::attempts,
};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub round: Heading,
    pub hosts: Vec<Host>,
    pub cells: Vec<Cell>,
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    /// Of all the round's failures.
    pub signatures: Vec<Sighted>,
    /// Of its new regressions, if its schedule asked for them. They come after its verdict.
    pub bisections: Vec<Found>,
    /// Set if the commit is a change merged with its base.
    pub change: Option<Refs>,
    /// For a change, once its round has finished.
    pub comparison: Option<Comparison>,
    /// Only in a receipt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run: Option<Vec<NotRun>>,
    #[serde(skip)]
    left_out: LeftOut,
    #[serde(skip)]
    dashboard_url: Option<String>,
}

#[derive(Serialize)]
pub struct Sighted {
    #[serde(flatten)]
    pub signature: Signature,
    pub first_seen: RoundNumber,
    pub last_seen: RoundNumber,
}

#[derive(Serialize)]
pub struct Host {
    #[serde(flatten, serialize_with = "name_and_variant")]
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
    #[serde(flatten, serialize_with = "host_and_variant")]
    pub host: String,
    pub outcome: Option<Outcome>,
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
    /// Over the attempts that passed or failed.
    pub rate: Option<Rate>,
    /// In a regrade, its outcome in the original round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Outcome>,
    pub attempts: Vec<Attempt>,
}

#[derive(Default, Serialize)]
pub struct Attempt {
    #[serde(skip)]
    pub id: attempts::AttemptId,
    /// None until it is graded.
    pub outcome: Option<Outcome>,
    pub counted: bool,
    /// A deployment of the last good commit, to see whether the host still can.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    pub seconds: Option<f64>,
    pub session: Option<Digest>,
    pub log: Option<Digest>,
    pub reply: Option<Digest>,
    pub output: Option<Digest>,
    #[serde(flatten)]
    pub grade: Grade,
}

fn name_and_variant<S: Serializer>(host: &str, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map([("name", Some(runner_of(host))), ("variant", variant_of(host))])
}

fn host_and_variant<S: Serializer>(host: &str, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map([("host", Some(runner_of(host))), ("variant", variant_of(host))])
}

/// A scenario's cells, in the order of [`Report::hosts`].
pub type Row<'a> = Vec<Option<&'a Cell>>;

impl Report {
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

    /// The class of the cell's own failure, if it is one that is not held against the commit.
    fn excuse(&self, cell: &Cell) -> Option<Class> {
        let finding = self.findings.iter().find(|finding| {
            matches!(finding.class, Class::Inherited | Class::Known)
                && finding.scenario.as_ref() == Some(&cell.scenario)
                && finding.hosts.contains(&cell.host)
        });
        finding.filter(|_| cell.outcome == Some(Outcome::Failed)).map(|finding| finding.class)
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
        let those = |outcome| {
            attempts.iter().filter(|one| one.counted && one.outcome == Some(outcome)).count() as u32
        };
        let (passes, failures) = (those(Outcome::Passed), those(Outcome::Failed));
        let rate = (passes + failures > 0).then(|| rate(passes, passes + failures));
        Self { scenario, host, outcome, cascade_of, reason, rate, was: None, attempts }
    }

    /// A sign that tells outcomes apart without colour.
    pub fn mark(&self) -> char {
        if self.cascade_of.is_some() { '↳' } else { mark(self.outcome) }
    }

    pub fn word(&self) -> &'static str {
        self.outcome.map_or("pending", Outcome::as_str)
    }

    /// As a matrix shows it, such as "✓ passed 2/3".
    pub fn entry(&self) -> String {
        let rate = self.rate.as_ref().filter(|rate| rate.runs > 1);
        let counts = rate.map(|rate| format!(" {}/{}", rate.passes, rate.runs)).unwrap_or_default();
        format!("{} {}{counts}", self.mark(), self.word())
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
                ("screenshot", check.attachments.screenshots.last().map(|last| last.digest)),
                ("journey", check.attachments.session),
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
