//! Grades an attempt. A grade is a function of stored evidence and the scenario's checks.

mod browser;
mod cause;
mod checks;
mod destination;
mod journey;
mod log;
mod measure;
mod rubric;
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
use muster_transcript::{terminal, text_of};
use sqlx::PgPool;

use self::{cause::Cause, log::Turns, test_reports::with_reports};
use crate::{
    model::{
        config::{Check, Placed, Scenario},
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
    /// A deployment is not `placed`, and is graded by its ending alone.
    pub async fn grade(self, placed: Option<&Placed>) -> store::Result<Graded> {
        let (evidence, scenario) = (self.evidence, placed.map(|placed| &placed.scenario));
        let turns =
            Turns::read(self.pool, self.attempt, evidence.log.as_ref(), self.prompts).await?;
        let mut grade = turns.grade(evidence);

        let (mut reported, mut tests) = (Ok(()), Tests::default());
        if let Some(pattern) = scenario.and_then(|scenario| scenario.report.as_ref()) {
            reported = self.test_reports(pattern, &evidence.reports, &mut tests).await;
        }
        let ended = match completed(&evidence.action) {
            error @ Err(Objection::Error(_)) => error,
            ended => self.server_answered(&turns).await.and(ended),
        };
        let (mut outcome, output) = match (with_reports(ended, reported, &tests), placed) {
            (Err(objection), _) => {
                let (outcome, reason) = objection.settle()?;
                grade.reason = Some(reason);
                (outcome, evidence.action.output.or(evidence.reply))
            }
            (Ok(()), Some(placed)) => {
                for index in 0..placed.scenario.checks.len() {
                    grade.checks.push(self.check(placed, index, &turns).await?);
                }
                grade.conclude()
            }
            (Ok(()), None) => (Outcome::Passed, None),
        };
        grade
            .checks
            .iter()
            .flat_map(|check| &check.attachments.tests)
            .for_each(|it| tests.merge(it));
        let output = self.bytes(output).await?;
        grade.tail = tail(&tests, &output);
        grade.tests = (!tests.reports.is_empty()).then_some(tests);

        let cause = Cause::in_evidence(evidence, &turns);
        if let Some(cause) = &cause {
            outcome = cause.weigh(outcome, &mut grade);
        }
        if outcome == Outcome::Failed {
            let action = scenario
                .map_or(DEPLOY, |scenario| if scenario.run.is_some() { "run" } else { "turn" });
            let output = String::from_utf8_lossy(&output);
            grade.signature = Signature::of(&grade, action, &output, &self.variables);
            if let Some(placed) = placed {
                self.diagnose(placed, &turns, &mut grade).await?;
            }
            cause.inspect(|cause| cause.name_in(&mut grade));
        }
        Ok(Graded { outcome, grade })
    }

    /// A spent budget does not tell a broken page from a badly inspected one, so a requirement is
    /// tested even after a turn that failed, and has its say in the reason.
    async fn diagnose(
        &self,
        placed: &Placed,
        turns: &Turns,
        grade: &mut Grade,
    ) -> store::Result<()> {
        let has_site = |check: &Check| {
            matches!(check, Check::Browser { requirement: Some(_), site: Some(site), .. }
                if self.evidence.sites.get(site).is_some_and(|site| site.snapshot().is_some()))
        };
        let Some(index) = placed.scenario.checks.iter().position(has_site) else { return Ok(()) };
        let result = match grade.checks.get(index) {
            Some(result) => result,
            None => grade.checks.push_mut(self.check(placed, index, turns).await?),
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

    /// The agent's answer, or a command's output.
    async fn reply(&self, scenario: &Scenario) -> store::Result<Vec<u8>> {
        let Evidence { action, reply, .. } = self.evidence;
        self.bytes(if scenario.run.is_some() { action.output } else { *reply }).await
    }

    async fn bytes(&self, blob: Option<Digest>) -> store::Result<Vec<u8>> {
        let Some(blob) = blob else { return Ok(Vec::new()) };
        blobs::read(&mut *self.pool.acquire().await?, blob, MAX_TEXT_BYTES).await
    }
}

/// The tests that failed, or else the last lines of the output.
fn tail(tests: &Tests, output: &[u8]) -> Vec<String> {
    let clipped = |line: &str| prose::excerpt(line, TAIL_LINE_CHARS);
    if !tests.failures.is_empty() {
        return tests.failures.iter().take(TAIL_LINES).map(|it| clipped(&it.to_string())).collect();
    }
    let output = text_of(output);
    let shown = terminal::shown(&output);
    let last = shown.lines().rev().filter(|line| !line.trim().is_empty()).take(TAIL_LINES);
    let mut lines = Vec::from_iter(last.map(clipped));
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
