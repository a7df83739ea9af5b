//! Proof of a requirement, and the one next step after an inspection that does not pass.
//!
//! Advice is measured, not guessed. A `survey` of the live page gives a `finding`: the owner's item
//! and control. A `trial` of their plan tells whether the page has a `defect`. From these and the
//! receipt's `failure`, the pure `rules` list what might come next, and the first call that works
//! when it is rehearsed is the one offered.

mod advised;
mod arguments;
mod clues;
mod defect;
mod edit;
mod failure;
mod finding;
#[cfg(test)]
mod fixtures;
mod next;
mod proof;
mod rules;
mod survey;
mod trial;

use muster_protocol::{
    browser::{InvalidPlan, Length, Plan, Request, Viewport},
    requirement::{Forecast, Requirement},
};
use serde_json::json;

use self::{
    advised::Ending,
    clues::Clues,
    failure::{Failure, PageFailure},
    rules::{Case, Offer, Options, Threshold},
};
pub use self::{
    advised::{Advised, AdvisedReceipt, Inspected},
    defect::Defect,
    next::Next,
};
use crate::{Error, Inspector, Site, Status};

/// What the caller knows and the page does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Caller<'a> {
    pub requirement: Option<&'a Requirement>,
    /// Whether this snapshot already has its proof.
    pub proven: bool,
    pub failure_ends: Forecast,
}

impl<'a> Caller<'a> {
    fn unproven(self) -> Option<&'a Requirement> {
        self.requirement.filter(|_| !self.proven)
    }
}

impl Inspector {
    /// `arguments` is a request as the caller wrote it, valid or not.
    pub async fn advise(
        &self,
        site: Site<'_>,
        arguments: &str,
        caller: Caller<'_>,
    ) -> Result<Advised, Error> {
        self.advise_as(site, arguments, Length::Short, caller).await
    }

    /// As [`Self::advise`], for a request that may be long. What it offers never is.
    pub async fn advise_as(
        &self,
        site: Site<'_>,
        arguments: &str,
        length: Length,
        caller: Caller<'_>,
    ) -> Result<Advised, Error> {
        let request = Request::parse_as(arguments, length)
            .and_then(|request| request.check_against(site.as_snapshot()).map(|()| request));
        match request {
            Ok(request) => self.advise_on(site, &request.plan, caller).await,
            Err(invalid) => self.refuse(site, arguments, invalid, caller).await,
        }
    }

    /// As [`Self::inspect`], with what comes next.
    pub async fn advise_on(
        &self,
        site: Site<'_>,
        plan: &Plan,
        caller: Caller<'_>,
    ) -> Result<Advised, Error> {
        if let Err(invalid) = plan.validate(Length::Long) {
            return self.refuse(site, &json!(plan).to_string(), invalid, caller).await;
        }
        let inspection = self.inspect(site, plan).await?;
        let failure = Failure::of(&inspection.receipt);
        if inspection.receipt.status == Status::Passed && caller.unproven().is_none() {
            let changed = caller.proven || proof::transitions(&plan.steps).next().is_some();
            return Ok(Advised::pass(inspection, changed && failure.is_none(), None));
        }

        // Looking at such a page again would take as long, and find no more.
        let unresponsive = matches!(
            failure,
            Some(Failure::Page(PageFailure::Unreachable(_) | PageFailure::Unresponsive(_)))
        );
        let clues = match &failure {
            Some(Failure::Step(failed)) => {
                self.clues(site, plan, failed, caller.requirement.is_none()).await?
            }
            _ => Clues::default(),
        };
        let mut trial = None;
        if let Some(requirement) = caller.requirement.filter(|_| !unresponsive) {
            let locators = plan.steps.iter().filter_map(|step| step.locator().cloned());
            let locators = locators.chain(clues.locators()).collect();
            let finding = self.survey(site, requirement, plan.viewport, locators).await?;
            if failure.is_none() && finding.proven_by(&plan.steps) {
                let caveat = finding.caveat(requirement);
                return Ok(Advised::pass(inspection, true, caveat));
            }

            let shunned = rules::shunned(plan, failure.as_ref());
            let (tried, _) = self.trial(site, requirement, plan.viewport, finding, shunned).await?;
            if failure.is_none() && tried.vouches_for(plan) {
                return Ok(Advised::pass(inspection, true, None));
            }
            trial = Some(tried);
        }

        let (failure, trial, clues) = (failure.as_ref(), trial.as_ref(), &clues);
        let options = rules::options(&Case { plan, failure, trial, proven: caller.proven, clues });
        let offer = self.rehearse(site, options).await?;
        let ending = match caller.requirement {
            Some(requirement) if inspection.receipt.status == Status::Passed => {
                Ending::incomplete(requirement, failure)
            }
            _ => Ending::failed(&inspection.receipt, failure),
        };
        let defect = trial.and_then(|trial| trial.defect.clone());
        Ok(Advised::not_passed(Some(inspection), ending, offer, defect, caller.failure_ends))
    }

    /// Muster's own test of a requirement, with no selectors given. Unlike a caller's proof, it
    /// holds the page to the owner's direction.
    pub async fn verify(
        &self,
        site: Site<'_>,
        requirement: &Requirement,
        viewport: Viewport,
    ) -> Result<Advised, Error> {
        let finding = self.survey(site, requirement, viewport, Vec::new()).await?;
        let (trial, inspection) = self.trial(site, requirement, viewport, finding, None).await?;
        let Some(defect) = trial.defect else { return Ok(Advised::pass(inspection, true, None)) };
        let ending = Ending::defective(&defect, &inspection.receipt);
        let offer = Offer::mending(&defect, &trial.plan, "", "");
        Ok(Advised::not_passed(Some(inspection), ending, offer, Some(defect), Forecast::default()))
    }

    async fn refuse(
        &self,
        site: Site<'_>,
        arguments: &str,
        invalid: InvalidPlan,
        caller: Caller<'_>,
    ) -> Result<Advised, Error> {
        let salvage = arguments::salvage(arguments);
        let mut trial = None;
        if let Some(requirement) = caller.unproven() {
            let steps = salvage.plan.iter().flat_map(|plan| &plan.steps);
            let locators = steps.filter_map(|step| step.locator().cloned()).collect();
            let finding = self.survey(site, requirement, salvage.viewport, locators).await?;
            trial = Some(self.trial(site, requirement, salvage.viewport, finding, None).await?.0);
        }
        let mut offer = self.rehearse(site, rules::for_refusal(&salvage, trial.as_ref())).await?;
        if !salvage.kept_viewport {
            let Viewport { width, height } = salvage.viewport;
            offer.text += &format!(
                " The viewport is set to {width} by {height}; change it if you meant another."
            );
        }
        let defect = trial.and_then(|trial| trial.defect);
        Ok(Advised::not_passed(None, Ending::refused(&invalid), offer, defect, caller.failure_ends))
    }

    async fn rehearse(&self, site: Site<'_>, options: Options) -> Result<Offer, Error> {
        for (offer, bar) in options.hopes {
            // A server remembers: a caller's steps are not taken there a second time unasked.
            let acts = offer.plan.steps.iter().any(|step| !step.action().is_assertion());
            if acts && site.as_snapshot().is_none() {
                match bar {
                    Threshold::Pass => continue,
                    Threshold::Locate(_) => return Ok(offer),
                }
            }
            let receipt = self.inspect(site, &offer.plan).await?.receipt;
            if bar.is_cleared(Failure::of(&receipt).as_ref()) {
                return Ok(offer);
            }
        }
        Ok(options.fallback)
    }
}
