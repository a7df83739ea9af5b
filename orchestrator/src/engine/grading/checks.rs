//! Runs one check, whatever its kind.

use std::num::NonZeroU8;

use muster_protocol::{Outcome, job::CommandCheck, prose};

use super::{
    Checked, Grader, Objection, completed,
    log::{Turns, guard_policy},
    measure,
    test_reports::with_reports,
    text::{self, Expectations},
};
use crate::{
    model::{
        config::{Check, Placed, Visit},
        grade::{Attachments, CheckResult},
        measures,
        test_results::Tests,
    },
    store,
};

impl Grader<'_> {
    /// The scenario's check at this position.
    pub(super) async fn check(
        &self,
        placed: &Placed,
        index: usize,
        turns: &Turns,
    ) -> store::Result<CheckResult> {
        let (check, mut attachments) = (&placed.scenario.checks[index], Attachments::default());
        let mut objection = self.objection(placed, index, turns, &mut attachments).await.err();

        // Another agent may have ways to work that its log does not show.
        let wants_work = !matches!(
            check,
            Check::Reply { .. }
                | Check::Rubric { .. }
                | Check::Tools { .. }
                | Check::Measure { .. }
        );
        if let Some(Objection::Failed(reason)) = &mut objection
            && (wants_work && self.is_model_agent && turns.made_no_calls())
        {
            reason.insert_str(0, "the model made no tool calls, so ");
        }

        let (outcome, reason) = objection.map(Objection::settle).transpose()?.unzip();
        if let Check::Reply { .. } | Check::File { .. } = check {
            attachments.parts.message = reason.as_deref().map(text::without_quotation);
        }
        let outcome = outcome.unwrap_or(Outcome::Passed);
        Ok(CheckResult { kind: check.kind().into(), outcome, reason, attachments })
    }

    async fn objection(
        &self,
        placed: &Placed,
        index: usize,
        turns: &Turns,
        attachments: &mut Attachments,
    ) -> Checked {
        let (evidence, scenario) = (self.evidence, &placed.scenario);
        match &scenario.checks[index] {
            Check::Guard { consecutive, total, policy } => {
                let policy =
                    guard_policy(policy.as_deref(), *consecutive, *total, self.is_model_agent)
                        .map_err(Objection::error)?;
                turns.within_budget(&policy, &mut attachments.parts)
            }
            Check::Tools { max_calls, uses, never } => {
                turns.use_tools(*max_calls, uses, never, &mut attachments.parts)
            }
            Check::Browser { site, url, setup, steps, requirement, viewport, self_contained } => {
                let visit = Visit {
                    site,
                    url,
                    setup,
                    viewport: *viewport,
                    self_contained: *self_contained,
                };
                match requirement {
                    Some(asked) => self.requirement(visit, asked, turns, attachments).await,
                    None => self.steps(visit, steps, attachments).await,
                }
            }
            Check::Journey { goal, site, url, setup, viewport } => {
                let visit = Visit { site, url, setup, viewport: *viewport, self_contained: false };
                self.journey(visit, goal, scenario.timeout(), attachments).await
            }
            Check::Reply { contains, excludes, matches } => {
                let expected =
                    Expectations::new(contains, excludes, matches.as_ref(), &self.variables)?;
                let reply = self.reply(scenario).await?;
                match scenario.run {
                    Some(_) => expected.met_by_output(&reply),
                    None => expected.met_by_reply(&reply),
                }
            }
            Check::File { path, contains, excludes, matches } => {
                let expected =
                    Expectations::new(contains, excludes, matches.as_ref(), &self.variables)?;
                self.files(path, &expected).await
            }
            Check::Measure { name, min, max } => {
                let measures = measures::of_attempt(evidence, turns.all());
                measure::within(&measures, name, [*min, *max], &mut attachments.parts)
            }
            Check::Rubric { criteria, min } => {
                self.rubric(scenario, criteria, min.unwrap_or(1.0), attachments).await
            }
            Check::Command { run, error_status, .. } => {
                if CommandCheck::reads_reply(run) {
                    text::is_whole("the reply", &self.reply(scenario).await?)?;
                }
                let check = placed.command_check(index);
                let check = check.ok_or_else(|| Objection::uncollected(run.as_str()))?;
                self.command(&check, *error_status, attachments).await
            }
        }
    }

    async fn command(
        &self,
        check: &CommandCheck,
        error_status: Option<NonZeroU8>,
        attachments: &mut Attachments,
    ) -> Checked {
        let (key, line) = (check.key(), check.line.as_str());
        let execution =
            self.evidence.commands.get(&key).ok_or_else(|| Objection::uncollected(line))?;
        attachments.output = execution.output;
        let line = prose::excerpt(line, 80);
        if let Some(status) = error_status.filter(|it| execution.status == Some(it.get().into())) {
            let reason = format!(
                "the check `{line}` could not tell (it exited with {status}, its `error_status`)"
            );
            return Err(Objection::Error(reason));
        }

        let (mut reported, mut tests) = (Ok(()), Tests::default());
        if let Some(pattern) = &check.report {
            let files = self.evidence.command_reports.get(&key).map_or(&[][..], Vec::as_slice);
            reported = self.test_reports(pattern, files, &mut tests).await;
        }
        let held = with_reports(completed(execution), reported, &tests);
        attachments.tests = (!tests.reports.is_empty()).then_some(tests);
        held.map_err(|objection| match objection {
            Objection::Failed(reason) => {
                Objection::Failed(format!("the check `{line}` did not hold ({reason})"))
            }
            other => other,
        })
    }
}
