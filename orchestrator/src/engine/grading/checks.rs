//! Runs one check, whatever its kind.

use muster_protocol::{Outcome, prose};

use super::{
    Checked, Grader, Objection, completed,
    log::{Turns, guard_policy},
    text::{self, Expectations},
};
use crate::{
    model::{
        config::{Check, Scenario, Visit},
        grade::{Attachments, CheckResult},
    },
    store,
};

impl Grader<'_> {
    pub(super) async fn check(
        &self,
        check: &Check,
        scenario: &Scenario,
        turns: &Turns,
    ) -> store::Result<CheckResult> {
        let mut attachments = Attachments::default();
        let mut objection = self.objection(check, scenario, turns, &mut attachments).await.err();

        // Another agent may have ways to work that its log does not show.
        let wants_work = !matches!(check, Check::Reply { .. } | Check::Tools { .. });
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
        check: &Check,
        scenario: &Scenario,
        turns: &Turns,
        attachments: &mut Attachments,
    ) -> Checked {
        let evidence = self.evidence;
        match check {
            Check::Guard { consecutive, total, policy } => {
                let policy =
                    guard_policy(policy.as_deref(), *consecutive, *total, self.is_model_agent)
                        .map_err(Objection::error)?;
                turns.within_budget(&policy, &mut attachments.parts)
            }
            Check::Tools { max_calls, uses, never } => {
                turns.use_tools(*max_calls, uses, never, &mut attachments.parts)
            }
            Check::Browser { site, url, setup, steps, requirement, viewport } => {
                let visit = Visit { site, url, setup, viewport: *viewport };
                match requirement {
                    Some(asked) => self.requirement(visit, asked, turns, attachments).await,
                    None => self.steps(visit, steps, attachments).await,
                }
            }
            Check::Journey { goal, site, url, setup, viewport } => {
                let visit = Visit { site, url, setup, viewport: *viewport };
                self.journey(visit, goal, scenario.timeout(), attachments).await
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
}
