//! Decides what comes next, from what was measured. Nothing here touches a browser.

mod guided;
mod refused;
#[cfg(test)]
mod tests;
mod unguided;

use muster_protocol::browser::{Action, Length, Locator, Plan, Step};

pub(super) use self::refused::for_refusal;
use super::{
    Defect,
    clues::Clues,
    defect::CANNOT_LOOK,
    edit,
    failure::{FailedStep, Failure, quote},
    proof::last_assertion,
    trial::Trial,
};
use crate::{BlindSpotKind, StepErrorCode};

/// Everything that is known of an inspection that did not pass.
pub(super) struct Case<'a> {
    pub plan: &'a Plan,
    /// `None` if the plan passed, but did not test the requirement.
    pub failure: Option<&'a Failure>,
    /// Muster's own test of the requirement, if there is one.
    pub trial: Option<&'a Trial>,
    pub proven: bool,
    pub clues: &'a Clues,
}

/// The first of the `hopes` that clears its bar when it is tried, or else the `fallback`.
pub(super) struct Options {
    pub hopes: Vec<(Offer, Threshold)>,
    pub fallback: Offer,
}

#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub kind: OfferKind,
    pub plan: Plan,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OfferKind {
    Call,
    Repair,
    /// Leave the page as it is, since it may work where Muster cannot look.
    Leave {
        /// Whether the step could have passed on what is there.
        is_undecided: bool,
    },
}

/// What a call must do to be worth offering. Either way, following calls cannot go round in circles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Threshold {
    Pass,
    /// Find an element for the step at this index, and so at least measure it.
    Locate(usize),
}

impl Threshold {
    pub fn is_cleared(self, failure: Option<&Failure>) -> bool {
        match (self, failure) {
            (_, None) => true,
            (Self::Pass, Some(_)) => false,
            (Self::Locate(_), Some(Failure::Page(_))) => true,
            (Self::Locate(index), Some(Failure::Step(step))) => {
                step.index > index || (step.index == index && !step.is_about_locator())
            }
        }
    }
}

impl Offer {
    fn call(plan: Plan, text: impl Into<String>) -> Self {
        Self { kind: OfferKind::Call, plan, text: text.into() }
    }

    /// `plan` is for the repaired site, and `focus` is the step in it that must not be cut.
    pub fn repair(plan: &Plan, focus: usize, text: impl Into<String>) -> Self {
        let mut text = text.into();
        let fitted = edit::fit(plan, focus).unwrap_or_else(|| edit::placeholder(plan.viewport));
        if fitted != *plan {
            text += " The steps are cut to the limits of one request.";
        }
        Self { kind: OfferKind::Repair, plan: fitted, text }
    }

    /// `text` leads up to the defect's remedy, and `more` follows it.
    pub fn mending(defect: &Defect, plan: &Plan, text: &str, more: &str) -> Self {
        if defect.code == CANNOT_LOOK {
            return Self {
                kind: OfferKind::Leave { is_undecided: true },
                plan: plan.clone(),
                text: text.into(),
            };
        }
        Self::repair(plan, 0, format!("{text} {}{more}", defect.remedy))
    }
}

impl From<Offer> for Options {
    fn from(fallback: Offer) -> Self {
        Self { hopes: Vec::new(), fallback }
    }
}

pub(super) fn options(case: &Case) -> Options {
    let Options { mut hopes, fallback } = match (case.failure, case.trial) {
        (Some(Failure::Page(trouble)), trial) => {
            let plan = trial.map_or(case.plan, |trial| &trial.plan);
            Offer::repair(plan, plan.steps.len(), Defect::from(trouble).remedy).into()
        }
        (Some(Failure::Step(failed)), trial) => {
            let stop = Stop::new(case, failed);
            match trial {
                _ if stop.is_about_content() => {
                    let remedy = content_remedy(stop.step.action());
                    stop.unless_blind(Offer::repair(case.plan, failed.index, remedy).into())
                }
                Some(trial) => guided::options(&stop, trial),
                None => stop.unless_blind(unguided::options(&stop)),
            }
        }
        (None, Some(trial)) => guided::verdict(trial, "").into(),
        (None, None) => Offer::call(case.plan.clone(), "").into(),
    };

    let shunned = shunned(case.plan, case.failure);
    hopes.retain(|(Offer { plan, .. }, _)| {
        let settles = |trial: &Trial| case.proven || trial.finding.proven_by(&plan.steps);
        plan != case.plan
            && plan.validate(Length::Short).is_ok()
            && shunned.is_none_or(|locator| !edit::uses(plan, locator))
            && case.trial.is_none_or(settles)
    });
    Options { hopes, fallback }
}

/// A locator that did not find its one element, which no call may use again.
pub(super) fn shunned<'a>(plan: &'a Plan, failure: Option<&Failure>) -> Option<&'a Locator> {
    match failure? {
        Failure::Step(failed) if failed.is_about_locator() => {
            plan.steps.get(failed.index)?.locator()
        }
        _ => None,
    }
}

/// Only the caller knows whether the page or the step is wrong, so the repair says what each needs.
fn content_remedy(action: Action) -> &'static str {
    match action {
        Action::AssertNoOverflow => {
            "Let what sticks out shrink or wrap: replace its fixed width with a max-width of 100%."
        }
        Action::AssertText | Action::AssertTitle => {
            "Put the expected text in the page, whole and exact. If it is the page that is right, \
             leave it, and correct `expectedText`."
        }
        Action::SelectOption => {
            "Make that element an enabled `select` with this option. If it is the page that is \
             right, leave it, and correct the step."
        }
        Action::Fill => {
            "Make that element a visible, editable field that takes this value. If it is the page \
             that is right, leave it, and correct the step."
        }
        _ => "Make that element visible, enabled and able to take the focus.",
    }
}

/// The step at which a plan stopped.
struct Stop<'a> {
    plan: &'a Plan,
    failed: &'a FailedStep,
    step: &'a Step,
    clues: &'a Clues,
    number: usize,
}

impl<'a> Stop<'a> {
    fn new(case: &Case<'a>, failed: &'a FailedStep) -> Self {
        let (step, number) = (&case.plan.steps[failed.index], failed.index + 1);
        Self { plan: case.plan, failed, step, clues: case.clues, number }
    }

    /// A page is not to be mended for what may be in a blind spot.
    fn unless_blind(&self, mut options: Options) -> Options {
        let Some(spot) = &self.failed.blind_spot else { return options };
        // A selector is about elements, and whatever a canvas shows, it has none.
        let is_decided = spot.kind == BlindSpotKind::Canvas
            && matches!(self.step.locator(), Some(Locator::Css(_)))
            && !self.is_about_content();
        // A call that would only fail further on is no better than saying so now.
        options.hopes.retain(|&(_, bar)| is_decided || bar == Threshold::Pass);
        options.fallback.kind = OfferKind::Leave { is_undecided: !is_decided };
        options.fallback.text.clear();
        options
    }

    fn earlier(&self) -> &'a [Step] {
        &self.plan.steps[..self.failed.index]
    }

    /// Whether the page is still as it loaded.
    fn precedes_every_action(&self) -> bool {
        self.earlier().iter().all(|step| step.action().is_assertion())
    }

    /// A measured failure of something other than showing, hiding or clicking.
    fn is_about_content(&self) -> bool {
        let is_click = self.step.action() == Action::Click;
        !self.failed.is_about_locator() && !is_click && edit::asserted(self.step).is_none()
    }

    /// The locator of an assertion that found its element the other way round.
    fn mismatched(&self) -> Option<&'a Locator> {
        let (_, locator) = edit::asserted(self.step)?;
        (self.failed.code == StepErrorCode::VisibilityMismatch).then_some(locator)
    }

    /// The same steps, with a lasting selector for the one element that the locator was meant for.
    fn with_stand_in(&self) -> Option<Offer> {
        let (failed, [element]) = (self.step.locator()?, &self.clues.lookalikes[..]) else {
            return None;
        };
        let stand_in = element.locators().find(|it| it != failed)?;
        let why = match failed {
            Locator::Role { name, .. } if *name != element.name => {
                format!("Its name is {}, and case matters", quote(&element.name))
            }
            Locator::Role { .. } => {
                "It is in the page, but not under that role and name then".into()
            }
            Locator::Css(_) => "A locator must match whatever state its element is in".into(),
        };
        let text = format!("{why}. These are the same steps, with {stand_in} in its place.");
        Some(Offer::call(edit::substitute(self.plan, failed, &stand_in), text))
    }

    /// Where a click changed an element that the plan expected to stay as it was.
    fn corrected(&self) -> Option<Offer> {
        let (expected, locator) =
            edit::asserted(self.step).filter(|_| self.mismatched().is_some())?;
        let (start, _) = last_assertion(self.earlier(), locator).filter(|it| it.1 == expected)?;
        let clicked = self.earlier()[start..].iter().any(|step| step.action() == Action::Click);
        let text = format!(
            "The click made it {}, where the plan expected no change. These are the same steps, \
             with step {} corrected.",
            expected.opposite(),
            self.number
        );
        clicked.then(|| Offer::call(edit::flip(self.plan, |at, _| at == self.failed.index), text))
    }
}
