//! The `journey` check: a goal, a tester and a pilot.

use std::time::Duration;

use muster_protocol::{Outcome, template::Template};
use muster_transcript::redact::Redactor;
use tokio::time::sleep;

use super::{Attachments, Checked, Grader, Objection};
use crate::{
    engine::browsing::{JourneyModels, keep_journey},
    model::{config::Visit, grade::Screenshot, stored::Stored},
};

impl Grader<'_> {
    pub(super) async fn journey(
        &self,
        visit: Visit<'_>,
        goal: &Template,
        timeout: Duration,
        attachments: &mut Attachments,
    ) -> Checked {
        let pilot = self.plan.pilot.as_ref().ok_or("the config has no `[pilot]`".to_owned());
        let models = pilot.and_then(JourneyModels::new).map_err(Objection::Error)?;
        let goal = goal.render(&self.variables)?;
        let destination = self.destination(visit).await?;

        let out_of_time = async {
            sleep(timeout).await;
            let limit = humantime::format_duration(timeout);
            format!("the journey did not end within the scenario's timeout of {limit}")
        };
        let journey = models.journey(&goal, visit.viewport);
        let report = journey.run_until(self.inspector, destination.site(), out_of_time).await;

        let redactor = Redactor::from_environment(&self.plan.secrets);
        let session = keep_journey(self.pool, &report, Some(self.attempt), &redactor).await?;
        attachments.session = Some(session);
        attachments.journey = Stored::new(&report);
        attachments.screenshots = (report.screenshots.iter())
            .map(|taken| Screenshot { digest: taken.sha256, step: None, moment: None })
            .collect();
        // A model words the same failure differently each time.
        attachments.parts.message = Some(goal.clone());

        let reason = report.reason;
        match report.outcome {
            Outcome::Passed => Ok(()),
            Outcome::Failed => Err(Objection::Failed(format!("the goal was not met: {reason}"))),
            Outcome::Skipped => Err(Objection::Skipped(format!(
                "the pilot holds that the goal does not apply: {reason}"
            ))),
            Outcome::Error | Outcome::Blocked | Outcome::Cancelled => Err(Objection::Error(reason)),
        }
    }
}
