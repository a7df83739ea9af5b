//! The rules for when the owner's requirement is known, and has been tried.

use super::{Offer, Options, Stop, Threshold};
use crate::advice::{edit, failure::quote, proof::last_assertion, trial::Trial};

pub(super) fn options(stop: &Stop, trial: &Trial) -> Options {
    if trial.defect.is_some() {
        return verdict(trial, "").into();
    }
    if let Some(offer) = repeated_click(stop, trial) {
        return offer.into();
    }

    let on_item = stop.step.locator().is_some_and(|locator| trial.finding.is_item(locator));
    let (mended, aside) = if stop.failed.is_about_locator() {
        (stop.with_stand_in(), String::new())
    } else if on_item {
        (stop.corrected(), reversal(stop, trial))
    } else {
        (None, off_target(stop, trial))
    };

    // `proven_by` is asked here even of a proven snapshot, lest another element's change stand in.
    let prefix = (!on_item && trial.finding.proven_by(stop.earlier())).then(|| {
        let text = format!(
            "The steps before it already show {} changing, so these are just those. {}",
            quote(&trial.requirement.item),
            off_target(stop, trial)
        );
        Offer::call(edit::keep(stop.plan, |index, _| index < stop.failed.index), text.trim_end())
    });
    let hopes = mended.into_iter().chain(prefix).map(|offer| (offer, Threshold::Pass)).collect();
    Options { hopes, fallback: verdict(trial, &aside) }
}

/// The requirement's own plan: to be sent now if the page works, or else after its repair.
pub(super) fn verdict(trial: &Trial, aside: &str) -> Offer {
    if let Some(defect) = &trial.defect {
        let text = format!("Tested directly, {}.", defect.clause);
        return Offer::mending(defect, &trial.plan, &text, &orders(trial));
    }
    let mut text = format!(
        "{aside}The site needs no change for this: these steps test {} and {}, and pass.",
        quote(&trial.requirement.item),
        quote(&trial.requirement.control)
    );
    if trial.finding.item.as_ref().is_some_and(|item| item.comes_and_goes) {
        text += " The click adds or removes the item, and a missing element fails assert-hidden, \
                 so the selector matches the hidden `head` in its absence.";
    }
    Offer::call(trial.plan.clone(), text + &orders(trial))
}

/// With no stated direction, both orders are sound.
fn orders(trial: &Trial) -> String {
    let (None, Some(item)) = (trial.requirement.starts, &trial.finding.item) else {
        return String::new();
    };
    let (first, other) = (item.starts, item.starts.opposite());
    format!(
        " Either order will do. The page starts with it {first}, hence assert-{first}, click, \
         assert-{other}; a page that starts with it {other} takes assert-{other}, click, \
         assert-{first}."
    )
}

/// The first click works, but the plan expected a later one to change the item back.
fn repeated_click(stop: &Stop, trial: &Trial) -> Option<Offer> {
    let (expected, locator) = edit::asserted(stop.step)?;
    stop.mismatched()?;
    let through = &stop.plan.steps[..=stop.failed.index];
    let (start, _) = last_assertion(stop.earlier(), locator)?;
    trial.finding.tested_by(&through[start..])?;
    trial.finding.tested_by(stop.earlier())?;

    let text = format!(
        "The first click on {} works, but this one does not make it {expected}. Make the handler \
         go both ways. If one way is enough, leave the page as it is, and send the first three \
         steps alone.",
        quote(&trial.requirement.control)
    );
    let mut plan = trial.plan.clone();
    let again = [plan.steps.get(1)?.clone(), plan.steps.first()?.clone()];
    plan.steps.extend(again);
    Some(Offer::repair(&plan, 0, text))
}

fn reversal(stop: &Stop, trial: &Trial) -> String {
    match trial.requirement.starts {
        Some(starts) if stop.precedes_every_action() && stop.mismatched().is_some() => format!(
            "It starts {starts}, as the owner asked, and only the plan has it the wrong way round. "
        ),
        _ => String::new(),
    }
}

fn off_target(stop: &Stop, trial: &Trial) -> String {
    format!(
        "Step {} is not a check of {}, and is left out; if it too must hold, it is still unproven. ",
        stop.number,
        quote(&trial.requirement.item)
    )
}
