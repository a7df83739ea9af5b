//! A cell of the round document, and its attempts.

use muster_protocol::{
    AttemptId, Digest, JobId, Outcome, changes::Changes, evidence::SubagentLog, prose,
};
use muster_verdict::{Rate, rate};
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{config::Case, grade::Grade, judged::JudgedCell};

const MAX_NAMED_FILES: usize = 8;

#[derive(Serialize, JsonSchema)]
pub struct Cell {
    /// For a case, the name of its set.
    pub scenario: String,
    pub case: Option<String>,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub outcome: Option<Outcome>,
    /// The scenario or set of its root.
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
    /// Over the attempts that passed or failed.
    pub rate: Option<Rate>,
    /// In a regrade, its outcome in the original round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Outcome>,
    /// The job that is running it now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    pub attempts: Vec<Attempt>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Attempt {
    /// Null in a receipt, and in an imported round.
    pub id: Option<AttemptId>,
    /// Null until it is graded.
    pub outcome: Option<Outcome>,
    pub counted: bool,
    /// A deployment of the last good commit, to see whether the host still can.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    pub seconds: Option<f64>,
    pub session: Option<Digest>,
    pub log: Option<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<SubagentLog>,
    pub reply: Option<Digest>,
    pub output: Option<Digest>,
    /// What its job had changed in the workspace by its end. Only an agent's attempt has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    #[serde(flatten)]
    pub grade: Grade,
}

impl Cell {
    pub(super) fn new(judged: JudgedCell, attempts: Vec<Attempt>) -> Self {
        let JudgedCell { scenario, case, host, outcome, cascade_of, reason } = judged;
        let those = |outcome| attempts.iter().filter(|it| it.counts_as(outcome)).count() as u32;
        let (passes, failures) = (those(Outcome::Passed), those(Outcome::Failed));
        let rate = (passes + failures > 0).then(|| rate(passes, passes + failures));
        let (was, job) = (None, None);
        Self { scenario, case, host, outcome, cascade_of, reason, rate, was, job, attempts }
    }

    /// That of its scenario, or for a case, `SET[ID]`.
    pub fn name(&self) -> String {
        self.case
            .as_ref()
            .map_or_else(|| self.scenario.clone(), |id| Case::scenario_name(&self.scenario, id))
    }

    pub(super) fn key(&self) -> (&str, Option<&str>, &str) {
        (&self.scenario, self.case.as_deref(), &self.host)
    }

    pub fn word(&self) -> &'static str {
        self.outcome.map_or("pending", Outcome::as_str)
    }

    /// Whether it passed, and never failed.
    pub fn is_clean(&self) -> bool {
        self.outcome == Some(Outcome::Passed) && !self.is_mixed()
    }

    /// Whether it counts as passed, though some of its attempts failed.
    pub fn is_mixed(&self) -> bool {
        self.outcome == Some(Outcome::Passed) && self.rate.is_some_and(|it| it.passes < it.runs)
    }

    /// The attempt that gave the cell its outcome.
    pub fn telling_attempt(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.counted && attempt.outcome == self.outcome)
    }

    /// The attempt that shows what went wrong, even if a rerun then passed.
    pub fn troubled_attempt(&self) -> Option<&Attempt> {
        let first = |outcome| self.attempts.iter().find(|it| it.counts_as(outcome));
        let telling = self.telling_attempt().filter(|it| it.outcome != Some(Outcome::Passed));
        telling.or_else(|| first(Outcome::Failed)).or_else(|| first(Outcome::Error))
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
    pub(super) fn counts_as(&self, outcome: Outcome) -> bool {
        self.counted && self.outcome == Some(outcome)
    }

    /// What is worth knowing of its evidence, whatever its outcome.
    pub fn remarks(&self) -> Vec<String> {
        let Grade { tests, log_incomplete, damaged_lines, .. } = &self.grade;
        let damage = format!("its log has {}", prose::count(*damaged_lines, "damaged line"));
        let remarks = [
            tests.as_ref().map(|tests| tests.counts.to_string()),
            log_incomplete.then(|| "its log is incomplete".to_owned()),
            (*damaged_lines > 0).then_some(damage),
            self.grade.other_model(),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// What it changed, and how to get at that.
    pub fn files(&self) -> Option<String> {
        let (id, changes) = self.id.zip(self.changes.as_ref())?;
        let files = changes.describe(MAX_NAMED_FILES);
        Some(if changes.files.is_empty() {
            files
        } else {
            format!("{files}; see `muster workspace {id} DIR`")
        })
    }

    /// Its stored evidence, each piece with a word for what it is.
    pub fn evidence(&self) -> Vec<(&'static str, Digest)> {
        let of_checks = self.grade.checks.iter().flat_map(|check| {
            [
                ("check output", check.attachments.output),
                ("screenshot", check.attachments.screenshots.last().map(|last| last.digest)),
                (
                    if check.kind == "rubric" { "grader" } else { "journey" },
                    check.attachments.session,
                ),
            ]
        });
        let diff = self.changes.as_ref().and_then(|changes| changes.diff);
        let own =
            [("reply", self.reply), ("output", self.output), ("log", self.log), ("diff", diff)];
        let reports = self.grade.tests.iter().flat_map(|tests| &tests.reports);
        own.into_iter()
            .chain(self.subagents.iter().map(|it| ("subagent log", Some(it.content))))
            .chain(reports.map(|digest| ("report", Some(*digest))))
            .chain(of_checks)
            .filter_map(|(what, digest)| Some((what, digest?)))
            .collect()
    }
}
