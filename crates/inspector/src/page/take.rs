//! Takes one step: waits until the page is fit for it, then gives the input that it calls for.

use muster_protocol::browser::{Step, Viewport};
use serde_json::json;

use super::{
    Moment, Page, Screenshot,
    probe::{Observation, Problem},
};
use crate::{Fault, Interruption, Status, StepReceipt};

impl Page {
    /// A click adds to `screenshots`, if they are wanted.
    pub(super) async fn attempt(
        &self,
        index: usize,
        step: &Step,
        screenshots: Option<&mut Vec<Screenshot>>,
    ) -> Result<StepReceipt, Interruption> {
        self.notes.send_modify(|notes| notes.loads.clear());
        let hung = || Fault::Hung { step: Some(index) };
        let mut screenshots = screenshots.filter(|_| matches!(step, Step::Click { .. }));

        let mut seen = self.guard(hung(), self.await_fitness(step)).await?;
        if let Some(screenshots) = screenshots.as_mut().filter(|_| seen.problem.is_none()) {
            let png = self.guard(hung(), self.photograph()).await?;
            screenshots.extend(Screenshot::of(png, Some(index), Moment::Before));
            // That took time, in which the target may have moved.
            seen = self.guard(hung(), self.observe_again(step)).await?;
        }

        let mut after = None;
        if seen.problem.is_none() && !step.action().is_assertion() {
            self.notes.send_modify(|notes| notes.dialogs.begin_input(index));
            seen.problem = self.guard(hung(), self.act(step, &seen)).await?;
            let clicked = if let Step::Click { locator } = step { Some(locator) } else { None };
            let at_rest = json!({ "locator": clicked });
            after = self.guard(hung(), self.observe(&at_rest)).await?.measurement;
            self.notes.send_modify(|notes| notes.dialogs.end_input(seen.has_late_timer));
            if let Some(screenshots) = screenshots {
                let png = self.guard(hung(), self.photograph()).await?;
                screenshots.extend(Screenshot::of(png, Some(index), Moment::After));
            }
        }

        let Observation { measurement: before, stable, problem, .. } = seen;
        let blind_spot = match &problem {
            Some(problem) => self.guard(hung(), self.blind_spot_for(step, problem.code)).await?,
            None => None,
        };
        Ok(StepReceipt {
            index,
            step: step.clone(),
            before,
            after,
            stable,
            status: if problem.is_some() { Status::Failed } else { Status::Passed },
            error_code: problem.as_ref().map(|problem| problem.code),
            reason: problem.map(|problem| self.origin.quote(&problem.reason)),
            blind_spot,
        })
    }

    async fn await_fitness(&self, step: &Step) -> Result<Observation, Interruption> {
        let &Step::AssertNoOverflow { width: Some(width) } = step else {
            return self.observe(&json!(step)).await;
        };
        self.in_any_document(|| self.tab.resize(Viewport { width, ..self.viewport })).await?;
        let seen = self.observe(&json!(step)).await?;
        self.in_any_document(|| self.tab.resize(self.viewport)).await?;
        self.observe(&json!({ "width": self.viewport.width })).await?;
        Ok(seen)
    }

    /// Input is never repeated, since it may be what made the page navigate.
    async fn act(&self, step: &Step, seen: &Observation) -> Result<Option<Problem>, Interruption> {
        // A field that is typed into has a point too, so that it is entered as a person would.
        if let Some(point) = seen.point {
            self.in_this_document(self.tab.click(point)).await?;
        }
        match step {
            Step::Fill { value, .. } if seen.point.is_some() => {
                if let Some(problem) = self.call("beginTyping()").await? {
                    return Ok(Some(problem));
                }
                self.in_this_document(self.tab.type_text(value)).await?;
                self.call(&format!("checkTyping({})", json!(value))).await
            }
            Step::Fill { value, .. } => self.call(&format!("pickValue({})", json!(value))).await,
            Step::SelectOption { value, .. } => {
                self.call(&format!("pickOption({})", json!(value))).await
            }
            Step::Press { locator, key } => {
                if locator.is_some()
                    && let Some(problem) = self.call("focusTarget()").await?
                {
                    return Ok(Some(problem));
                }
                let chord = key.parse().map_err(Fault::InvalidPlan)?;
                self.in_this_document(self.tab.press(&chord)).await?;
                Ok(None)
            }
            Step::Reload => {
                self.reload().await?;
                Ok(None)
            }
            _ => Ok(None),
        }
    }
}
