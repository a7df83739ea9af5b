//! Grades an attempt. A grade is a function of stored evidence and the scenario's checks.

mod browser;
mod checks;
mod destination;
mod journey;
mod log;
mod signature;
mod test_reports;
mod text;

use muster_inspector::Inspector;
use muster_protocol::{
    AttemptId, DEPLOY, Digest, Outcome,
    evidence::{Ending, Evidence, Execution},
    prose,
    template::{UnknownVariable, Variables},
};
use sqlx::PgPool;

use self::log::Turns;
use crate::{
    model::{
        config::{Check, Scenario},
        grade::{Attachments, Grade, Graded, MAX_REASON_CHARS},
        plan::Plan,
        signature::Signature,
        test_results::Tests,
    },
    store::{self, blobs},
};

pub use self::{
    log::{guard_policy, joined},
    test_reports::stored_report,
};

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
    /// A model holds that the check does not apply.
    Skipped(String),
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
    fn error(cause: impl ToString) -> Self {
        Self::Error(cause.to_string())
    }

    fn uncollected(what: &str) -> Self {
        Self::Error(format!("the runner did not collect `{what}`"))
    }

    fn settle(self) -> store::Result<(Outcome, String)> {
        let (outcome, reason) = match self {
            Self::Failed(reason) => (Outcome::Failed, reason),
            Self::Error(reason) => (Outcome::Error, reason),
            Self::Skipped(reason) => (Outcome::Skipped, reason),
            Self::Store(error) => return Err(error),
        };
        Ok((outcome, prose::excerpt(&reason, MAX_REASON_CHARS)))
    }
}

pub struct Grader<'a> {
    /// A check may take minutes, so it holds a connection only while it reads or writes.
    pub pool: &'a PgPool,
    pub inspector: &'a Inspector,
    pub plan: &'a Plan,
    pub attempt: AttemptId,
    pub evidence: &'a Evidence,
    pub variables: Variables,
    /// How many prompts the job has sent so far.
    pub prompts: usize,
    /// Whether a prompt went to a bare model, under Muster's own guard and with its tools.
    pub is_model_agent: bool,
}

impl Grader<'_> {
    /// A deployment has no `scenario`, and is graded by its ending alone.
    pub async fn grade(self, scenario: Option<&Scenario>) -> store::Result<Graded> {
        let evidence = self.evidence;
        let turns =
            Turns::read(self.pool, self.attempt, evidence.log.as_ref(), self.prompts).await?;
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
                    for check in &scenario.checks {
                        grade.checks.push(self.check(check, scenario, &turns).await?);
                    }
                }
                grade.conclude()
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
            if let Some(scenario) = scenario {
                self.diagnose(scenario, &turns, &mut grade).await?;
            }
        }
        Ok(Graded { outcome, grade })
    }

    /// A spent budget does not tell a broken page from a badly inspected one, so a requirement is
    /// tested even after a turn that failed, and has its say in the reason.
    async fn diagnose(
        &self,
        scenario: &Scenario,
        turns: &Turns,
        grade: &mut Grade,
    ) -> store::Result<()> {
        let has_site = |check: &Check| {
            matches!(check, Check::Browser { requirement: Some(_), site: Some(site), .. }
                if self.evidence.sites.get(site).is_some_and(|site| site.snapshot().is_some()))
        };
        let Some(index) = scenario.checks.iter().position(has_site) else { return Ok(()) };
        let result = match grade.checks.get(index) {
            Some(result) => result,
            None => {
                grade.checks.push_mut(self.check(&scenario.checks[index], scenario, turns).await?)
            }
        };
        if let (Outcome::Failed, Some(found), Some(reason)) =
            (result.outcome, &result.reason, &mut grade.reason)
            && found != reason
        {
            let [first, second] =
                [&*reason, found].map(|it| prose::excerpt(it, MAX_REASON_CHARS / 2));
            *reason = format!("{first}; {second}");
        }
        Ok(())
    }

    async fn bytes(&self, blob: Option<Digest>) -> store::Result<Vec<u8>> {
        let Some(blob) = blob else { return Ok(Vec::new()) };
        blobs::read(&mut *self.pool.acquire().await?, blob, MAX_TEXT_BYTES).await
    }

    async fn text(&self, blob: Option<Digest>) -> store::Result<String> {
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
