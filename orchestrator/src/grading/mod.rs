//! Grades an attempt. A grade is a function of stored evidence and the scenario's checks.

mod browser;
mod log;
mod text;

use muster_inspector::Inspector;
use muster_protocol::{
    Digest, Outcome,
    evidence::{Ending, Evidence, Execution},
    prose,
    template::{UnknownVariable, Variables},
};
use serde::{Deserialize, Serialize};

use self::{log::Turns, text::Expectations};
use crate::{
    config::{Check, Scenario},
    store::{self, Db, blobs},
};

pub const MAX_REASON_CHARS: usize = 400;

/// Far more than a runner keeps of a reply, an output or a file.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const TAIL_LINES: usize = 8;
const TAIL_LINE_CHARS: usize = 200;

pub struct Graded {
    pub outcome: Outcome,
    pub grade: Grade,
    /// The session that was read from the attempt's log.
    pub session: Option<Digest>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grade {
    /// Why the attempt did not pass.
    pub reason: Option<String>,
    /// The last lines printed by whatever went wrong.
    pub tail: Vec<String>,
    pub checks: Vec<CheckResult>,
}

impl Grade {
    pub fn because(reason: &str) -> Self {
        Self { reason: Some(prose::excerpt(reason, MAX_REASON_CHARS)), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub kind: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub attachments: Attachments,
}

/// What a check leaves for a person to look at.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachments {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<serde_json::Value>,
}

/// Why a check did not pass.
#[derive(Debug)]
enum Objection {
    /// The evidence is against the product.
    Failed(String),
    /// The evidence is not enough to tell.
    Error(String),
    /// Nothing is decided, and the attempt will be graded again.
    Store(store::Error),
}

type Checked<T = ()> = Result<T, Objection>;

impl From<store::Error> for Objection {
    fn from(error: store::Error) -> Self {
        Self::Store(error)
    }
}

impl From<UnknownVariable> for Objection {
    fn from(error: UnknownVariable) -> Self {
        Self::Error(error.to_string())
    }
}

impl Objection {
    fn uncollected(what: &str) -> Self {
        Self::Error(format!("the runner did not collect `{what}`"))
    }

    fn settle(self) -> store::Result<(Outcome, String)> {
        let (outcome, reason) = match self {
            Self::Failed(reason) => (Outcome::Failed, reason),
            Self::Error(reason) => (Outcome::Error, reason),
            Self::Store(error) => return Err(error),
        };
        Ok((outcome, prose::excerpt(&reason, MAX_REASON_CHARS)))
    }
}

pub struct Grader<'a> {
    pub db: &'a mut Db,
    pub inspector: &'a Inspector,
    pub evidence: &'a Evidence,
    pub variables: Variables,
}

impl Grader<'_> {
    /// A deployment has no `scenario`, and is graded by its ending alone.
    pub async fn grade(mut self, scenario: Option<&Scenario>) -> store::Result<Graded> {
        let turns = Turns::read(self.db, self.evidence.log.as_ref()).await?;
        let session = turns.session();

        let ended = match completed(&self.evidence.action) {
            error @ Err(Objection::Error(_)) => error,
            ended => turns.model_server_answered().and(ended),
        };
        if let Err(objection) = ended {
            let (outcome, reason) = objection.settle()?;
            let tail = self.tail(self.evidence.action.output.or(self.evidence.reply)).await?;
            return Ok(Graded {
                outcome,
                grade: Grade { tail, ..Grade::because(&reason) },
                session,
            });
        }

        let mut checks = Vec::new();
        if let Some(scenario) = scenario {
            for check in &scenario.checks {
                let mut attachments = Attachments::default();
                let objection = self.check(check, scenario, &turns, &mut attachments).await.err();
                let (outcome, reason) = objection.map(Objection::settle).transpose()?.unzip();
                let outcome = outcome.unwrap_or(Outcome::Passed);
                checks.push(CheckResult {
                    kind: check.kind().into(),
                    outcome,
                    reason,
                    attachments,
                });
            }
        }

        // One proven failure is enough, even if another check could not tell.
        let first = |outcome| checks.iter().find(|check| check.outcome == outcome);
        let (outcome, reason, output) =
            match first(Outcome::Failed).or_else(|| first(Outcome::Error)) {
                Some(check) => (check.outcome, check.reason.clone(), check.attachments.output),
                None => (Outcome::Passed, None, None),
            };
        let tail = self.tail(output).await?;
        Ok(Graded { outcome, grade: Grade { reason, tail, checks }, session })
    }

    async fn check(
        &mut self,
        check: &Check,
        scenario: &Scenario,
        turns: &Turns,
        attachments: &mut Attachments,
    ) -> Checked {
        let evidence = self.evidence;
        match check {
            Check::Guard { consecutive, total } => turns.within_budget(*consecutive, *total),
            Check::Tools { max_calls, uses, never } => turns.use_tools(*max_calls, uses, never),
            Check::Browser { site, steps, viewport } => {
                self.browser(site, steps, *viewport, attachments).await
            }
            Check::Reply { contains, excludes, matches } => {
                let expected =
                    Expectations::new(contains, excludes, matches.as_ref(), &self.variables)?;
                let (subject, blob) = match scenario.run {
                    Some(_) => ("the output", evidence.action.output),
                    None => ("the reply", evidence.reply),
                };
                expected.met_by(subject, &self.bytes(blob).await?)
            }
            Check::File { path, contains, excludes, matches } => {
                let expected =
                    Expectations::new(contains, excludes, matches.as_ref(), &self.variables)?;
                self.files(path, &expected).await
            }
            Check::Command { run } => {
                let execution = evidence
                    .commands
                    .get(run)
                    .ok_or_else(|| Objection::uncollected(run.as_str()))?;
                attachments.output = execution.output;
                completed(execution).map_err(|objection| match objection {
                    Objection::Failed(reason) => {
                        let line = prose::excerpt(run.as_str(), 80);
                        Objection::Failed(format!("the check `{line}` did not hold ({reason})"))
                    }
                    other => other,
                })
            }
        }
    }

    async fn bytes(&mut self, blob: Option<Digest>) -> store::Result<Vec<u8>> {
        let Some(blob) = blob else { return Ok(Vec::new()) };
        blobs::read(self.db, blob, MAX_TEXT_BYTES).await
    }

    async fn text(&mut self, blob: Option<Digest>) -> store::Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(blob).await?).into_owned())
    }

    async fn tail(&mut self, output: Option<Digest>) -> store::Result<Vec<String>> {
        let text = self.text(output).await?;
        let last = text.lines().rev().filter(|line| !line.trim().is_empty()).take(TAIL_LINES);
        let mut lines: Vec<String> = last
            .map(|line| prose::excerpt(&console::strip_ansi_codes(line), TAIL_LINE_CHARS))
            .collect();
        lines.reverse();
        Ok(lines)
    }
}

fn completed(execution: &Execution) -> Checked {
    match &execution.ending {
        Ending::Completed => Ok(()),
        Ending::Failed { reason } => Err(Objection::Failed(reason.clone())),
        Ending::Error { reason } => Err(Objection::Error(reason.clone())),
    }
}
