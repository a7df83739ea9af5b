//! The spans of a job: its own, and those of its attempts and their grading.

use muster_protocol::{DEPLOY, Outcome};

use super::{
    agent::Invocation,
    round::Trace,
    span::{Span, attribute},
    window::Window,
};
use crate::{
    model::config::{runner_of, variant_of},
    store::{
        self, Db,
        traces::{self, Attempt, Job},
    },
};

/// How a job or an attempt ended, in the words of the CI/CD conventions.
#[derive(Clone, Copy)]
struct Ending<'a> {
    result: &'static str,
    error_type: Option<&'static str>,
    reason: Option<&'a str>,
}

impl<'a> Ending<'a> {
    fn plain(result: &'static str) -> Self {
        Self { result, error_type: None, reason: None }
    }

    fn of_attempt(attempt: &'a Attempt, trace: &Trace) -> Self {
        let placed = trace.planned.plan.scenarios.get(&attempt.scenario);
        let timed_out =
            (placed.zip(attempt.evidence.as_ref())).is_some_and(|(placed, evidence)| {
                evidence.action.duration >= placed.scenario.timeout()
            });
        let (result, error_type) = match attempt.outcome {
            Some(Outcome::Passed) => return Self::plain("success"),
            Some(Outcome::Failed) if timed_out => ("timeout", "timeout"),
            Some(Outcome::Failed) => ("failure", "failed"),
            Some(Outcome::Error) => ("error", "error"),
            _ => return Self::plain("cancellation"),
        };
        Self { result, error_type: Some(error_type), reason: attempt.grade.reason.as_deref() }
    }

    /// A job ends as its first attempt that went wrong.
    fn of_job(job: &Job, attempts: &'a [Attempt], trace: &Trace) -> Self {
        let mut endings = attempts.iter().map(|attempt| Self::of_attempt(attempt, trace));
        endings.find(|ending| ending.error_type.is_some()).unwrap_or(match &*job.state {
            "finished" => Self::plain("success"),
            "lost" => Self { error_type: Some("error"), ..Self::plain("error") },
            _ => Self::plain("cancellation"),
        })
    }
}

/// Always the same ones in the same order, so that an export can go on where another broke off.
pub(super) async fn spans(db: &mut Db, trace: &Trace, job: &Job) -> store::Result<Vec<Span>> {
    let attempts = traces::attempts(db, job.id).await?;
    let end_of = |attempt: &Attempt| attempt.graded_at.unwrap_or(attempt.received_at);
    // A job that was lost or cancelled may have ended before its last grading did.
    let end = attempts.iter().map(end_of).fold(job.ended_at, Ord::max);
    let name = format!("job {} on {}", job.chain, job.host);
    let own = trace.span.child(job.id, &name, Window::new(job.leased_at, end));
    let own = task(own, trace, job, None, Ending::of_job(job, &attempts, trace))
        .with("muster.rerun", job.is_rerun);

    let (mut spans, mut start) = (Vec::new(), own.window.start);
    for attempt in &attempts {
        let span = step(&own, &attempt.scenario, Window::new(start, end_of(attempt)));
        let ending = Ending::of_attempt(attempt, trace);
        let span = task(span, trace, job, Some(&attempt.scenario), ending);
        let span = with_outcome(span, attempt);
        if !trace.is_regrade() {
            start = span.window.end;
            if let Some(invocation) = Invocation::load(db, trace, attempt).await? {
                spans.extend(invocation.spans(&span));
            }
        }
        if attempt.evidence.is_some() {
            spans.push(grading(&span, attempt, Window::new(attempt.received_at, end_of(attempt))));
        }
        spans.push(span);
    }

    // Its deployment and health check were told of this span, even if the step never ran.
    let untried = job.step.as_ref().filter(|step| attempts.iter().all(|it| it.scenario != **step));
    if let Some(scenario) = untried {
        let span = step(&own, scenario, Window::new(start, end));
        spans.push(task(span, trace, job, Some(scenario), Ending::plain("skip")));
    }
    spans.push(own);
    Ok(spans)
}

fn step(job: &Span, scenario: &str, window: Window) -> Span {
    if scenario == DEPLOY {
        return job.child(scenario, DEPLOY, window).with("cicd.pipeline.task.type", "deploy");
    }
    job.child(scenario, &format!("attempt {scenario}"), window)
        .with("cicd.pipeline.task.type", "test")
        .with("test.case.name", scenario)
}

/// With no `scenario`, the task is the whole job.
fn task(span: Span, trace: &Trace, job: &Job, scenario: Option<&str>, ending: Ending) -> Span {
    let id = scenario.map_or(job.id.to_string(), |scenario| format!("{}/{scenario}", job.id));
    span.with("cicd.pipeline.task.name", scenario.unwrap_or(&job.chain))
        .with("cicd.pipeline.task.run.id", &*id)
        .with("cicd.pipeline.task.run.result", ending.result)
        .with("cicd.pipeline.task.run.url.full", trace.url.as_deref())
        .with("cicd.worker.id", runner_of(&job.host))
        .with("cicd.worker.name", runner_of(&job.host))
        .with("muster.variant", variant_of(&job.host))
        .with_error(ending.error_type, ending.reason)
}

fn with_outcome(span: Span, attempt: &Attempt) -> Span {
    let status = score(attempt.outcome).filter(|_| attempt.scenario != DEPLOY);
    span.with("test.case.result.status", status.map(|passed| if passed { "pass" } else { "fail" }))
        .with("muster.signature", attempt.grade.signature.as_ref().map(|signature| &*signature.id))
}

fn grading(parent: &Span, attempt: &Attempt, window: Window) -> Span {
    attempt.grade.checks.iter().fold(parent.child("grade", "grade", window), |span, check| {
        let attributes = [
            attribute("gen_ai.evaluation.name", &*check.kind),
            attribute("gen_ai.evaluation.score.label", check.outcome.as_str()),
            attribute("gen_ai.evaluation.score.value", score(Some(check.outcome)).map(f64::from)),
            attribute("gen_ai.evaluation.explanation", check.reason.as_deref()),
        ];
        span.with_event("gen_ai.evaluation.result", attributes)
    })
}

/// Whether it passed, if it says anything about the product.
fn score(outcome: Option<Outcome>) -> Option<bool> {
    matches!(outcome?, Outcome::Passed | Outcome::Failed).then(|| outcome == Some(Outcome::Passed))
}
