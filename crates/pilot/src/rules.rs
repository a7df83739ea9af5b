//! Holds the pilot's verdict against what was measured. No prompt can loosen these rules.

#[cfg(test)]
mod tests;

use muster_inspector::outline::Item;

use crate::{
    Decision,
    claim::{Claim, fold},
    control::{self, LookupError},
    proof::{ClaimError, Proof},
    report::Ending,
    trail::Trail,
    verdict::Verdict,
    view,
};

/// A verdict that stands.
#[derive(Debug)]
pub(crate) enum Ruling {
    Pass(Box<Proof>),
    /// With the guidance.
    Continue(String),
    Fail,
    Skipped,
}

/// Why a verdict does not stand. The pilot is told, and so is the report's reader.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Objection {
    #[error("a pass needs a `proof`")]
    NoProof,
    #[error("the proof, that {0}, {1}")]
    Unproven(Claim, ClaimError),
    #[error("the proof is in a dialog or form that is still open, with {0} not yet tried")]
    StillOpen(String),
    #[error("`continue` needs a `control` or a `check`")]
    NoNextStep,
    #[error(transparent)]
    LookupError(#[from] LookupError),
    #[error("{0} is disabled")]
    Disabled(String),
    #[error("{0} is covered by a modal")]
    Covered(String),
    #[error("{0} was just used, and to use it again is no next step")]
    Repeated(String),
    #[error("it was already checked whether {0}")]
    Checked(Claim),
    #[error("an open dialog or form has what is enabled and was not tried: {0}")]
    Untried(String),
    #[error("the page did not stay as it was shown")]
    Outdated,
    #[error("the goal applies, since the page let a step down ({0})")]
    Attempted(String),
}

/// `earlier` holds this review's objections so far: a doubt is raised only once.
pub(crate) fn apply(
    verdict: &Verdict,
    trail: &Trail,
    earlier: &[Objection],
) -> Result<Ruling, Objection> {
    match verdict.decision {
        Decision::Pass => {
            let claim = verdict.proof.as_ref().ok_or(Objection::NoProof)?;
            let proof =
                Proof::of(claim, trail).map_err(|flaw| Objection::Unproven(claim.clone(), flaw))?;
            let outermost = |item| trail.now().around(item).last().unwrap_or(item);
            let place = proof.subject.as_ref().map(outermost);
            let mut beside = trail.untried();
            beside.retain(|control| Some(outermost(control)) == place);
            if beside.is_empty()
                || earlier.iter().any(|each| matches!(each, Objection::StillOpen(_)))
            {
                Ok(Ruling::Pass(Box::new(proof)))
            } else {
                Err(Objection::StillOpen(view::few(trail.now(), &beside)))
            }
        }
        Decision::Continue => guidance(verdict, trail).map(Ruling::Continue),
        Decision::Fail => {
            let untried = trail.untried();
            if untried.is_empty()
                || earlier.iter().any(|each| matches!(each, Objection::Untried(_)))
            {
                Ok(Ruling::Fail)
            } else {
                Err(Objection::Untried(view::few(trail.now(), &untried)))
            }
        }
        Decision::Skipped => match trail.first_failed_action() {
            Some(taken) => Err(Objection::Attempted(taken.account())),
            None => Ok(Ruling::Skipped),
        },
    }
}

/// Whatever the pilot wrote, it ends by naming the step.
fn guidance(verdict: &Verdict, trail: &Trail) -> Result<String, Objection> {
    let step = match (&verdict.control, &verdict.check) {
        (Some(target), _) => {
            let control = next_control(target, trail)?;
            format!("Next: use {}.", view::numbered(trail.now(), control))
        }
        (None, Some(check)) if trail.has_checked(check) => {
            return Err(Objection::Checked(check.clone()));
        }
        (None, Some(check)) => format!("Next: assert that {check}."),
        (None, None) => return Err(Objection::NoNextStep),
    };
    Ok(if fold(&verdict.guidance).is_empty() {
        step
    } else {
        format!("{} {step}", verdict.guidance)
    })
}

fn next_control<'a>(target: &str, trail: &'a Trail) -> Result<&'a Item, Objection> {
    let control = control::find(trail.now(), target)?;
    let name = view::numbered(trail.now(), control);
    if control.covered {
        Err(Objection::Covered(name))
    } else if control.disabled {
        Err(Objection::Disabled(name))
    } else if trail.would_repeat(control) {
        Err(Objection::Repeated(name))
    } else {
        Ok(control)
    }
}

impl Objection {
    /// Whether the same verdict stands if it is given again.
    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::StillOpen(_) | Self::Untried(_) | Self::Outdated)
    }

    /// How a journey ends when this met the pilot's last answer.
    ///
    /// A next step that is disabled or did nothing is the page's fault, unless another is untried.
    /// All else is a pilot that did not judge, which says nothing about the page.
    pub fn ending(&self, trail: &Trail) -> Ending {
        let is_dead_end =
            matches!(self, Self::Disabled(_) | Self::Repeated(_)) && trail.untried().is_empty();
        if is_dead_end {
            Ending::failed(format!("no further step is available: {self}"))
        } else {
            Ending::error(format!("the pilot gave no verdict that the page bears out: {self}"))
        }
    }
}
