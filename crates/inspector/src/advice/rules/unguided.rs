//! The rules for when only the plan says what was wanted. They never speak for the owner.

use muster_protocol::{
    browser::{Action, Locator},
    prose::list,
    requirement::Starts,
};

use super::{Offer, Options, Stop, Threshold};
use crate::{
    StepErrorCode,
    advice::{clues::Effect, edit, proof::transitions},
};

pub(super) fn options(stop: &Stop) -> Options {
    match stop.step.locator() {
        Some(locator) if stop.failed.is_about_locator() => unlocated(stop, locator),
        _ => measured(stop),
    }
}

fn unlocated(stop: &Stop, locator: &Locator) -> Options {
    // `.card.hidden` also claims a state. Where nothing changes, plain `.card` would lose that claim.
    let loses_a_claim = is_inert(stop) && matches!(locator, Locator::Css(_));
    let stand_in = stop.with_stand_in().filter(|_| !loses_a_claim);
    let guess = if stand_in.is_none() { observed_change(stop) } else { None };
    let hopes = [
        (allowing_absence(stop, locator), Threshold::Pass),
        (stand_in, Threshold::Locate(stop.failed.index)),
        (guess, Threshold::Pass),
        (first_of_several(stop, locator), Threshold::Locate(stop.failed.index)),
    ];
    let hopes = hopes.into_iter().filter_map(|(offer, bar)| Some((offer?, bar))).collect();
    Options { hopes, fallback: unresolved(stop, locator) }
}

/// For an element that the click adds or removes.
fn allowing_absence(stop: &Stop, locator: &Locator) -> Option<Offer> {
    let (Starts::Hidden, Locator::Css(selector)) = edit::asserted(stop.step)? else { return None };
    // Unless the plan sees it at some point, a misspelt selector would pass for ever.
    transitions(&stop.plan.steps).find(|transition| transition.item == locator)?;
    (stop.failed.code == StepErrorCode::NoMatch).then(|| {
        Offer::call(
            edit::substitute(stop.plan, locator, &edit::or_absent(selector)),
            "The click adds or removes that element, and a missing one fails assert-hidden. These \
             are the same steps, with a selector that matches the hidden `head` in its absence.",
        )
    })
}

/// If the plan has already shown a change, that change is no substitute for the one that failed.
fn observed_change(stop: &Stop) -> Option<Offer> {
    let Effect::Changed { control, element } = &stop.clues.effect else { return None };
    if edit::asserted(stop.step).is_none() || transitions(stop.earlier()).next().is_some() {
        return None;
    }
    let item = element.locators().next()?;
    let starts = if element.visible { Starts::Hidden } else { Starts::Visible };
    let text = format!(
        "What the click makes {} is {item}. These steps test that, and nothing else; if another \
         element should change, the page needs mending.",
        starts.opposite()
    );
    Some(Offer::call(edit::change(stop.plan.viewport, item, control.clone(), starts), text))
}

/// Not where a click should have changed one of them: the first may be one that was always there.
fn first_of_several(stop: &Stop, locator: &Locator) -> Option<Offer> {
    let clicks = stop.plan.steps.iter().any(|step| step.action() == Action::Click);
    let is_safe = !clicks || edit::asserted(stop.step).is_none();
    if stop.failed.code != StepErrorCode::SelectorNotUnique || !is_safe {
        return None;
    }
    let first = stop.clues.lookalikes.first()?.locators().next()?;
    let text = format!("These are the same steps, for the first match.{}", candidates(stop));
    Some(Offer::call(edit::substitute(stop.plan, locator, &first), text))
}

fn unresolved(stop: &Stop, locator: &Locator) -> Offer {
    let is_invalid = stop.failed.code == StepErrorCode::InvalidSelector;
    let without = edit::keep(stop.plan, |_, step| step.locator() != Some(locator));

    let remedy = match (locator, stop.failed.code) {
        _ if is_inert(stop) => {
            "The plan's first click shows and hides nothing at all. If it should, mend its handler, \
             and give what it changes an id to locate it by."
        }
        (_, StepErrorCode::InvalidSelector) => {
            let plan = edit::keep(stop.plan, |index, _| index < stop.failed.index);
            let plan = edit::fit(&plan, 0).unwrap_or_else(|| edit::placeholder(plan.viewport));
            let text = "These are only the steps that passed; add the rest again in plain CSS.";
            return Offer::call(plan, text);
        }
        (_, StepErrorCode::SelectorNotUnique) => {
            "Make only one element match it, or leave the page as it is, and name the one you mean."
        }
        (Locator::Role { .. }, _) => {
            "Give that exact name to the element that should have it. If the name does not matter, \
             leave the page as it is, and put the element's real name in the step."
        }
        (Locator::Css(_), _) => {
            "Add that element. If the page is right without it, leave it, and correct the locator."
        }
    };
    let plan = if is_invalid { &without } else { stop.plan };
    Offer::repair(plan, stop.failed.index, format!("{remedy}{}", candidates(stop)))
}

/// Whether the step is about visibility, on a page whose click changes none.
fn is_inert(stop: &Stop) -> bool {
    matches!(stop.clues.effect, Effect::Nothing) && edit::asserted(stop.step).is_some()
}

fn candidates(stop: &Stop) -> String {
    let selectors = stop.clues.lookalikes.iter().filter_map(|it| it.locators().next());
    match list(selectors.map(|locator| locator.to_string())) {
        none if none.is_empty() => none,
        some => format!(" The nearest it has: {some}."),
    }
}

fn measured(stop: &Stop) -> Options {
    let remedy = match (edit::asserted(stop.step), stop.failed.code) {
        (_, StepErrorCode::Unstable) => "Let that element come to rest.".to_owned(),
        (Some((expected, _)), _) => format!(
            "Make it {expected} at that point. If it is the page that is right, leave it, and \
             correct step {}.",
            stop.number
        ),
        (None, _) => "Make that element visible, enabled and uncovered at that point.".to_owned(),
    };

    // `.card.hidden` would match nothing once the repair takes the class away. A tag or an id stays.
    let lasting = match (stop.step.locator(), &stop.clues.lookalikes[..]) {
        (Some(failed @ Locator::Css(css)), [element]) if css.contains(['.', '[', ':']) => {
            let lasts = element.locators().any(|locator| locator == *failed);
            let stand_in = element.locators().next().filter(|_| !lasts);
            stand_in.map(|it| edit::substitute(stop.plan, failed, &it))
        }
        _ => None,
    };
    let fallback = Offer::repair(lasting.as_ref().unwrap_or(stop.plan), stop.failed.index, remedy);
    let hopes = stop.corrected().into_iter().chain(other_order(stop));
    Options { hopes: hopes.map(|offer| (offer, Threshold::Pass)).collect(), fallback }
}

/// Where the page makes the plan's change, but starts from the other end.
fn other_order(stop: &Stop) -> Option<Offer> {
    let locator = stop.mismatched()?;
    if !stop.precedes_every_action() {
        return None;
    }
    let planned = transitions(&stop.plan.steps).find(|transition| transition.item == locator)?.from;
    let found = planned.opposite();
    let text = format!(
        "Either order proves a change. The page starts with it {found}, so these steps have its \
         assertions swapped. If it should start {planned}, mend the page instead, and keep your order."
    );
    Some(Offer::call(edit::flip(stop.plan, |_, it| it == locator), text))
}
