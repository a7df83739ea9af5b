//! Grades an attempt. A grade is a function of stored evidence and the scenario's checks.

mod browser;
mod grade;
mod log;
mod signature;
mod test_reports;
mod text;

use muster_inspector::Inspector;
use muster_protocol::{
    DEPLOY, Digest, Outcome,
    evidence::{Ending, Evidence, Execution},
    prose,
    template::{UnknownVariable, Variables},
};

use self::{
    grade::{Attachments, CheckResult},
    log::Turns,
    text::Expectations,
};
pub use self::{
    grade::{Grade, Graded},
    signature::Signature,
    test_reports::{Counts, Tests, stored_report},
};
use crate::{
    config::{Check, Scenario},
    store::{self, Db, blobs},
};

pub const MAX_REASON_CHARS: usize = 400;

/// Far more than a runner keeps of a reply, an output or a file.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const TAIL_LINES: usize = 8;
const TAIL_LINE_CHARS: usize = 200;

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
    /// How many prompts the job has sent so far.
    pub prompts: usize,
}

impl Grader<'_> {
    /// A deployment has no `scenario`, and is graded by its ending alone.
    pub async fn grade(mut self, scenario: Option<&Scenario>) -> store::Result<Graded> {
        let evidence = self.evidence;
        let turns = Turns::read(self.db, evidence.log.as_ref(), self.prompts).await?;
        let mut grade = Grade {
            log_incomplete: turns.incomplete,
            damaged_lines: turns.damaged_lines,
            ..Grade::default()
        };

        let mut reported = Ok(());
        if let Some(pattern) = scenario.and_then(|scenario| scenario.report.as_ref()) {
            let mut tests = Tests::default();
            reported = self.test_reports(pattern, &mut tests).await;
            grade.tests = (!tests.reports.is_empty()).then_some(tests);
        }
        let failures = grade.tests.as_ref().map_or(&[][..], |tests| &tests.failures);
        grade.tail = failures
            .iter()
            .take(TAIL_LINES)
            .map(|test| prose::excerpt(&test.to_string(), TAIL_LINE_CHARS))
            .collect();

        let ended = match (completed(&evidence.action), reported) {
            (_, stored @ Err(Objection::Store(_))) => stored,
            (error @ Err(Objection::Error(_)), _) => error,
            // The tests that failed say more than the exit status that they led to.
            (_, failed) if !failures.is_empty() => failed,
            (ended, reported) => turns.model_server_answered().and(ended).and(reported),
        };
        let (outcome, output) = match ended {
            Err(objection) => {
                let (outcome, reason) = objection.settle()?;
                grade.reason = Some(reason);
                (outcome, evidence.action.output.or(evidence.reply))
            }
            Ok(()) => {
                if let Some(scenario) = scenario {
                    grade.checks = self.checks(scenario, &turns).await?;
                }
                // One proven failure is enough, even if another check could not tell.
                let first = |outcome| grade.checks.iter().find(|check| check.outcome == outcome);
                let telling = first(Outcome::Failed).or_else(|| first(Outcome::Error));
                grade.reason = telling.and_then(|check| check.reason.clone());
                telling.map_or((Outcome::Passed, None), |check| {
                    (check.outcome, check.attachments.output)
                })
            }
        };
        let output = self.text(output).await?;
        if grade.tail.is_empty() {
            grade.tail = tail(&output);
        }
        if outcome == Outcome::Failed {
            let action = scenario
                .map_or(DEPLOY, |scenario| if scenario.run.is_some() { "run" } else { "turn" });
            grade.signature = Signature::of(&grade, action, &output, &self.variables);
        }
        Ok(Graded { outcome, grade, session: turns.session })
    }

    async fn checks(
        &mut self,
        scenario: &Scenario,
        turns: &Turns,
    ) -> store::Result<Vec<CheckResult>> {
        let mut results = Vec::new();
        for check in &scenario.checks {
            let mut attachments = Attachments::default();
            let objection = self.check(check, scenario, turns, &mut attachments).await.err();
            let (outcome, reason) = objection.map(Objection::settle).transpose()?.unzip();
            let outcome = outcome.unwrap_or(Outcome::Passed);
            if let Check::Reply { .. } | Check::File { .. } = check {
                attachments.gist.message = reason.as_deref().map(text::without_quotation);
            }
            results.push(CheckResult { kind: check.kind().into(), outcome, reason, attachments });
        }
        Ok(results)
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
            Check::Guard { consecutive, total } => {
                turns.within_budget(*consecutive, *total, &mut attachments.gist)
            }
            Check::Tools { max_calls, uses, never } => {
                turns.use_tools(*max_calls, uses, never, &mut attachments.gist)
            }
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
}

fn tail(output: &str) -> Vec<String> {
    let last = output.lines().rev().filter(|line| !line.trim().is_empty()).take(TAIL_LINES);
    let mut lines: Vec<String> = last
        .map(|line| prose::excerpt(&console::strip_ansi_codes(line), TAIL_LINE_CHARS))
        .collect();
    lines.reverse();
    lines
}

fn completed(execution: &Execution) -> Checked {
    match &execution.ending {
        Ending::Completed => Ok(()),
        Ending::Failed { reason } => Err(Objection::Failed(reason.clone())),
        Ending::Error { reason } => Err(Objection::Error(reason.clone())),
    }
}
