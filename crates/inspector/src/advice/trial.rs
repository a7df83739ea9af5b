//! Muster's own test of a requirement.

use muster_protocol::{
    browser::{Locator, Plan, Viewport},
    requirement::Requirement,
};

use super::{Defect, failure::Failure, finding::Finding, rules::shunned};
use crate::{Error, Inspection, Inspector, Site};

/// An id that is random, for one, is found out only by the next load.
const MAX_RETRIES: usize = 2;

#[derive(Debug)]
pub(super) struct Trial {
    pub requirement: Requirement,
    pub finding: Finding,
    /// It passed, unless there is a defect.
    pub plan: Plan,
    pub defect: Option<Defect>,
}

impl Trial {
    /// Whether a pass of this plan is a proof, on the strength of the trial's own.
    pub fn vouches_for(&self, plan: &Plan) -> bool {
        let tests = plan.steps == self.plan.steps || self.finding.tested_by(&plan.steps).is_some();
        tests && self.defect.is_none()
    }
}

impl Inspector {
    /// Runs the requirement's plan, which does without the locator that has `failed`.
    pub(super) async fn trial(
        &self,
        site: Site<'_>,
        requirement: &Requirement,
        viewport: Viewport,
        finding: Finding,
        failed: Option<&Locator>,
    ) -> Result<(Trial, Inspection), Error> {
        let mut failed: Vec<_> = failed.into_iter().cloned().collect();
        let mut plan = finding.plan(requirement, viewport, &failed);
        let mut retries = 0;
        loop {
            let inspection = self.inspect(site, &plan).await?;
            let failure = Failure::of(&inspection.receipt);
            failed.extend(shunned(&plan, failure.as_ref()).cloned());

            let other = finding.plan(requirement, viewport, &failed);
            if other == plan || retries == MAX_RETRIES {
                let defect = Defect::find(requirement, &finding, &plan, failure.as_ref());
                let requirement = requirement.clone();
                return Ok((Trial { requirement, finding, plan, defect }, inspection));
            }
            plan = other;
            retries += 1;
        }
    }
}
