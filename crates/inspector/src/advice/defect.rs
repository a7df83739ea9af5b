//! What is wrong with a page that does not meet a requirement, and the one repair for it.

use muster_protocol::{
    browser::Plan,
    requirement::{Requirement, Starts},
};

use super::{
    failure::{FailedStep, Failure, PageFailure, quote},
    finding::Finding,
};
use crate::{BlindSpot, StepErrorCode, explain::leaving_for};

/// The code of what is no defect, but a doubt: the page may work where Muster cannot look.
pub(super) const CANNOT_LOOK: &str = "cannot_look";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect {
    /// Short and stable, for failure signatures, such as `no_change`.
    pub code: &'static str,
    /// What is broken, as a clause that starts in lower case.
    pub clause: String,
    /// What to do about it, as a sentence.
    pub remedy: String,
}

impl Defect {
    fn new(code: &'static str, clause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, clause: clause.into(), remedy: remedy.into() }
    }

    /// Judges a page by its survey, and by how the requirement's own `plan` fared on it.
    pub(super) fn find(
        requirement: &Requirement,
        finding: &Finding,
        plan: &Plan,
        failure: Option<&Failure>,
    ) -> Option<Self> {
        let (item, control) = (quote(&requirement.item), quote(&requirement.control));
        let Some(failure) = failure else { return Self::coincidence(requirement, finding) };
        let step = match (failure, &finding.trouble) {
            (Failure::Page(trouble), _) | (_, Some(trouble)) => return Some(trouble.into()),
            (Failure::Step(step), None) => step,
        };
        let unclickable = |reason: &str| {
            Self::new(
                "unclickable",
                format!("the control {control} cannot be clicked: {reason}"),
                format!("Make {control} visible, enabled and uncovered when the page loads."),
            )
        };

        if let Some(doubt) = Self::doubt(requirement, finding, step) {
            return Some(doubt);
        }
        if finding.owners_control().is_none() {
            return Some(Self::no_control(&control, finding));
        }
        let Some(found) = &finding.item else {
            return Some(
                finding.obstacle.as_deref().map_or_else(|| Self::no_item(&item), unclickable),
            );
        };
        let target = plan.steps.first()?.locator()?;
        let named = if found.comes_and_goes { item.clone() } else { format!("{item} ({target})") };
        let starts = requirement.starts.unwrap_or(found.starts);
        let (first, then, reason) = (starts, starts.opposite(), &step.reason);

        Some(match (step.index, step.code) {
            (1, _) => unclickable(reason),
            _ if found.comes_and_goes && found.changes && found.starts == starts => {
                Self::unsteady(&named, "nothing tells it from what takes its place")
            }
            (0, StepErrorCode::VisibilityMismatch) if requirement.starts.is_some() => Self::new(
                wrong_at_load(starts),
                format!(
                    "{named} is {then} at load{}, and the owner asked for it {first}",
                    why(reason)
                ),
                format!(
                    "Make all of it {first} at load, in the way that a click on {control} undoes."
                ),
            ),
            (2, StepErrorCode::VisibilityMismatch) => Self::new(
                "no_change",
                format!("a click on {control} leaves {named} {first}{}", why(reason)),
                format!(
                    "Make the very first click on {control} leave it {then}: the handler must \
                     change the class, attribute or style that keeps it {first}."
                ),
            ),
            _ => Self::unsteady(&named, reason),
        })
    }

    /// Where what is missing, or seems not to change, may be in a blind spot.
    fn doubt(requirement: &Requirement, finding: &Finding, step: &FailedStep) -> Option<Self> {
        let (item, control) = (quote(&requirement.item), quote(&requirement.control));
        let is_unfound = finding.item.as_ref().is_none_or(|found| found.is_only_mentioned);
        let (spot, lack): (&BlindSpot, _) = match (&finding.blind_spot, &step.blind_spot) {
            (Some(spot), _) if finding.owners_control().is_none() => {
                (spot, format!("no control named {control} was found"))
            }
            (Some(spot), _) if is_unfound && finding.obstacle.is_none() => {
                (spot, format!("{item} was not found"))
            }
            (_, Some(spot)) if !step.is_about_locator() => {
                (spot, format!("{item} was not seen to change"))
            }
            _ => return None,
        };
        Some(Self::new(CANNOT_LOOK, format!("{lack}, but {spot}"), ""))
    }

    /// Where the plan passes, but the survey saw that the change is not the control's work.
    fn coincidence(requirement: &Requirement, finding: &Finding) -> Option<Self> {
        let (item, control) = (quote(&requirement.item), quote(&requirement.control));
        if let Some(address) = &finding.leaves_for {
            return Some(Self::new(
                "no_change",
                format!("a click on {control} only leaves the page, for {}", quote(address)),
                format!("Make {control} hide {item}, and stay on the page."),
            ));
        }
        if let Some(reason) = finding.item.as_ref().and_then(|found| found.blank.as_ref()) {
            return Some(Self::new(
                "no_change",
                format!("only the box of {item} ever shows, and none of its text ({reason})"),
                "Let its text be seen too, whenever it is shown.",
            ));
        }
        let found = finding.item.as_ref().filter(|found| !found.changes)?;
        let starts = requirement.starts.filter(|&starts| starts != found.starts)?;
        Some(Self::new(
            wrong_at_load(starts),
            format!("{item} becomes {} by itself, with no click", found.starts),
            format!("Keep it {starts} until {control} is clicked."),
        ))
    }

    fn unsteady(item: &str, reason: &str) -> Self {
        Self::new(
            "unsteady",
            format!("{item} cannot be followed from one moment to the next: {reason}"),
            "Give it a fixed id, and let only the click change whether it is visible.",
        )
    }

    fn no_item(item: &str) -> Self {
        Self::new(
            "no_item",
            format!("the page has nothing called {item}, at load or after the click"),
            format!("Add it under the heading {item}, or give that heading to what stands for it."),
        )
    }

    fn no_control(control: &str, finding: &Finding) -> Self {
        let missing = format!("the page has no control named {control}");
        let add = format!("a button named exactly {control}.");
        match finding.control.as_ref().map(|nearest| quote(&nearest.element.name)) {
            Some(nearest) => Self::new(
                "no_control",
                format!("{missing}; the nearest is named {nearest}"),
                format!("Rename that one, in its aria-label too if it has one, or add {add}"),
            ),
            None => Self::new("no_control", missing, format!("Add {add}")),
        }
    }
}

fn wrong_at_load(asked: Starts) -> &'static str {
    match asked {
        Starts::Hidden => "visible_at_load",
        Starts::Visible => "hidden_at_load",
    }
}

/// The reason, unless it only says again what was found.
fn why(reason: &str) -> String {
    if matches!(reason, "" | "it is visible") { String::new() } else { format!(" ({reason})") }
}

impl From<&PageFailure> for Defect {
    fn from(trouble: &PageFailure) -> Self {
        match trouble {
            PageFailure::Unreachable(reason) => Self::new(
                "unreachable",
                reason,
                "Start its server and have it serve that page, or correct the address.",
            ),
            PageFailure::Unresponsive(reason) => Self::new(
                "unresponsive",
                reason,
                "Make the page load, come to rest, and keep responding.",
            ),
            PageFailure::Setup(reason) => {
                Self::new("setup_failed", reason, "Mend the set-up, or the page that it acts on.")
            }
            PageFailure::Threw(message) => Self::new(
                "page_error",
                format!("the page threw {message}"),
                "Mend that error first: nothing is proven on a page that throws.",
            ),
            PageFailure::Refused(address) => Self::new(
                "blocked_request",
                format!("the page asked for {address}, which is outside its site"),
                "This page may load only what is part of its site: do without whatever is in \
                 `blockedRequests`, or copy it into the site.",
            ),
            PageFailure::Left(address) => Self::new(
                "blocked_request",
                leaving_for(address),
                "Keep the page where it is. If a link or a form is meant to lead there, leave the \
                 page as it is, and drop the step that follows it.",
            ),
        }
    }
}
