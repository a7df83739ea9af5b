//! A grade, as it is stored and as the round document shows it.

use muster_inspector::{Moment, advice::AdvisedReceipt};
use muster_protocol::{Digest, Outcome, evidence::Divergence, measure::Measures, prose, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    config::Check,
    plan::Plan,
    signature::{REPORT, Signature, SignatureParts},
    stored::Stored,
    test_results::Tests,
};

pub const MAX_REASON_CHARS: usize = 400;

words! {
    /// What grading an attempt takes, the quickest first.
    #[derive(PartialOrd, Ord)]
    GradingKind {
        Plain = "plain",
        Browser = "browser",
        Rubric = "rubric",
        Journey = "journey",
    }
}

impl GradingKind {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Browser, Self::Rubric, Self::Journey];

    pub fn of(plan: &Plan, scenario: &str) -> Self {
        let checks = plan.scenarios.get(scenario).into_iter().flat_map(|it| &it.scenario.checks);
        let kinds = checks.map(|check| match check {
            Check::Journey { .. } => Self::Journey,
            Check::Rubric { .. } => Self::Rubric,
            Check::Browser { .. } => Self::Browser,
            _ => Self::Plain,
        });
        kinds.max().unwrap_or(Self::Plain)
    }
}

#[derive(Clone)]
pub struct Graded {
    pub outcome: Outcome,
    pub grade: Grade,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Grade {
    /// Why the attempt did not pass.
    pub reason: Option<String>,
    /// The last lines printed by whatever went wrong.
    pub tail: Vec<String>,
    pub checks: Vec<CheckResult>,
    /// What its test reports say.
    pub tests: Option<Tests>,
    /// Whether the session log holds fewer turns than were driven.
    pub log_incomplete: bool,
    pub damaged_lines: usize,
    pub signature: Option<Signature>,
    /// The model that answered, if the log says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The one that the agent asked for, if another answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_model: Option<String>,
    pub measures: Measures,
    /// Where its requests stopped repeating those before them, if they went through the tap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Divergence>,
}

impl Grade {
    pub fn because(reason: &str) -> Self {
        Self { reason: Some(prose::excerpt(reason, MAX_REASON_CHARS)), ..Self::default() }
    }

    /// In words, if another model answered than the agent asked for.
    pub fn other_model(&self) -> Option<String> {
        let (model, asked) = self.model.as_ref().zip(self.asked_model.as_ref())?;
        Some(format!("{model} answered, though the agent asked for {asked}"))
    }

    /// Whether this failure is `other`, or only a part of it: some of the same tests, and no more.
    pub fn fails_within(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.signature.as_ref().zip(other.signature.as_ref()) else {
            return false;
        };
        match self.tests.as_ref().zip(other.tests.as_ref()) {
            // A signature has only the first few tests, and not their suites.
            Some((tests, others)) if ours.check == REPORT => tests.fail_within(others),
            _ => ours.id == theirs.id,
        }
    }

    /// Takes its reason from its checks, and gives their outcome with the telling one's output.
    pub fn conclude(&mut self) -> (Outcome, Option<Digest>) {
        // One proven failure is enough, even if another check could not tell.
        let first = |outcome| self.checks.iter().find(|check| check.outcome == outcome);
        let Some(telling) =
            [Outcome::Failed, Outcome::Error, Outcome::Skipped].into_iter().find_map(first)
        else {
            return (Outcome::Passed, None);
        };
        self.reason.clone_from(&telling.reason);
        // Only the config may excuse a check. A model's word that it does not apply proves nothing.
        let failed = telling.outcome == Outcome::Failed;
        (if failed { Outcome::Failed } else { Outcome::Error }, telling.attachments.output)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    pub kind: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub attachments: Attachments,
}

/// What a check leaves for a person to look at.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Attachments {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Digest>,
    /// In the order in which they were taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<Screenshot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub receipt: Option<Stored<AdvisedReceipt>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub journey: Option<Stored<muster_pilot::Report>>,
    /// A rubric's, in the order of its criteria.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// The exchanges of a journey's tester and pilot, or of a rubric's grader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Digest>,
    #[serde(skip)]
    pub parts: SignatureParts,
    /// What its own reports say. The grade has them with the others.
    #[serde(skip)]
    pub tests: Option<Tests>,
}

/// The grader's, to one criterion of a rubric.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RubricAnswer")]
pub struct Answer {
    pub criterion: String,
    pub met: bool,
    /// From the reply or the changed files. It is empty only if what was asked for is missing.
    pub quote: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Screenshot {
    pub digest: Digest,
    /// The index of the click that it was taken before or after.
    pub step: Option<usize>,
    pub moment: Option<Moment>,
}
