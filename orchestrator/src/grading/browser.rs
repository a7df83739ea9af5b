//! The `browser` check: the site's snapshot in Chromium.

use muster_protocol::{
    Snapshot,
    browser::{Plan, Step, Viewport},
    evidence::Site,
    template::{Template, UnknownVariable, Variables},
};
use serde_json::json;

use super::{Attachments, Checked, Grader, Objection};
use crate::store::blobs;

impl Grader<'_> {
    pub(super) async fn browser(
        &mut self,
        site: &Template,
        steps: &[Step],
        viewport: Viewport,
        attachments: &mut Attachments,
    ) -> Checked {
        let digest = match self.evidence.sites.get(site) {
            Some(Site::Collected { snapshot, .. }) => *snapshot,
            Some(Site::Missing { reason }) => return Err(Objection::Failed(reason.clone())),
            None => return Err(Objection::uncollected(site.as_str())),
        };
        // Twice the limit on content leaves room for the paths.
        let encoded = blobs::read(self.db, digest, 2 * Snapshot::MAX_BYTES as u64).await?;
        let snapshot =
            Snapshot::decode(&encoded).map_err(|error| Objection::Error(error.to_string()))?;

        let steps =
            steps.iter().map(|step| rendered(step, &self.variables)).collect::<Result<_, _>>()?;
        let site = muster_inspector::Site::snapshot(&snapshot);
        let inspection = (self.inspector.inspect(site, &Plan { viewport, steps }).await)
            .map_err(|error| Objection::Error(error.to_string()))?;

        if let Some(last) = inspection.screenshots.last() {
            attachments.screenshot = Some(blobs::insert_bytes(self.db, &last.png).await?);
        }
        attachments.receipt = serde_json::to_value(&inspection.receipt).ok();
        // An agent names its elements anew each time, so only the step and the code recur.
        let steps = &inspection.receipt.steps;
        let code = steps.last().and_then(|step| step.error_code).map(|code| json!(code));
        let code = code.unwrap_or_else(|| json!(inspection.receipt.error_code));
        attachments.gist.code = code.as_str().map(Into::into);
        attachments.gist.message = Some(format!("step {}", steps.len()));
        inspection.receipt.failure().map_or(Ok(()), |reason| Err(Objection::Failed(reason)))
    }
}

fn rendered(step: &Step, values: &Variables) -> Result<Step, UnknownVariable> {
    let mut step = step.clone();
    for text in step.texts_mut() {
        *text = Template::from(text.as_str()).render(values)?;
    }
    Ok(step)
}
