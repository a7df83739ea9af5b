//! The `browser` check: a plan's steps, or a requirement, in Chromium.

use muster_inspector::advice::{Advised, Caller};
use muster_protocol::{
    browser::{Plan, Step},
    requirement::Requirement,
};

use super::{Attachments, Checked, Grader, Objection, log::Turns};
use crate::{
    model::{config::Visit, grade::Screenshot, stored::Stored},
    store::blobs,
};

impl Grader<'_> {
    pub(super) async fn steps(
        &self,
        visit: Visit<'_>,
        steps: &[Step],
        attachments: &mut Attachments,
    ) -> Checked {
        let mut plan = Plan { viewport: visit.viewport, steps: steps.to_vec() };
        self.render(plan.steps.iter_mut().flat_map(Step::texts_mut))?;
        let destination = self.destination(visit).await?;
        let advised =
            self.inspector.advise_on(destination.site(), &plan, Caller::default()).await?;
        self.attach(&advised, attachments).await?;

        // An agent names its elements anew each time, so only the step and the code recur.
        let taken = advised.receipt.as_ref().map_or(0, |receipt| receipt.steps.len());
        attachments.parts.message = Some(format!("step {taken}"));
        advised.failure().map_or(Ok(()), |reason| Err(Objection::Failed(reason)))
    }

    pub(super) async fn requirement(
        &self,
        visit: Visit<'_>,
        requirement: &Requirement,
        turns: &Turns,
        attachments: &mut Attachments,
    ) -> Checked {
        let mut requirement = requirement.clone();
        self.render([&mut requirement.item, &mut requirement.control])?;
        let destination = self.destination(visit).await?;
        let advised =
            self.inspector.verify(destination.site(), &requirement, visit.viewport).await?;
        self.attach(&advised, attachments).await?;

        attachments.parts.message = Some(String::new());
        if let Some(defect) = advised.failure() {
            // A page that was kept from its scripts, styles or data may be sound.
            let was_deprived =
                advised.receipt.is_some_and(|receipt| receipt.requests.may_be_at_fault());
            let verdict = if was_deprived { "" } else { "the page is broken: " };
            return Err(Objection::Failed(format!("{verdict}{defect}")));
        }
        let Some(blunders) = turns.failed_inspections() else { return Ok(()) };
        attachments.parts.code = Some("inspected_badly".into());
        Err(Objection::Failed(format!(
            "the page works, but the agent inspected it badly: {blunders}"
        )))
    }

    /// Objects if the inspection says nothing of the product.
    async fn attach(&self, advised: &Advised, attachments: &mut Attachments) -> Checked {
        for muster_inspector::Screenshot { step, moment, png } in &advised.screenshots {
            let digest = blobs::insert_bytes(&mut *self.pool.acquire().await?, png).await?;
            attachments.screenshots.push(Screenshot { digest, step: *step, moment: Some(*moment) });
        }
        attachments.receipt = Stored::new(&advised.into());
        attachments.parts.code = advised.code().map(Into::into);
        match advised.failure() {
            Some(reason) if advised.is_undecided() => Err(Objection::Error(reason)),
            _ => Ok(()),
        }
    }
}

impl From<muster_inspector::Error> for Objection {
    fn from(error: muster_inspector::Error) -> Self {
        Self::Error(error.to_string())
    }
}
