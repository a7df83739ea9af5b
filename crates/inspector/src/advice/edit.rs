//! Makes plans, and makes one plan out of another.

use muster_protocol::{
    browser::{Length, Locator, Plan, Step, Viewport},
    requirement::Starts,
};

/// The state that a step asserts, and of what.
pub(super) fn asserted(step: &Step) -> Option<(Starts, &Locator)> {
    match step {
        Step::AssertHidden { locator } => Some((Starts::Hidden, locator)),
        Step::AssertVisible { locator } => Some((Starts::Visible, locator)),
        _ => None,
    }
}

pub(super) fn assertion(state: Starts, locator: Locator) -> Step {
    match state {
        Starts::Hidden => Step::AssertHidden { locator },
        Starts::Visible => Step::AssertVisible { locator },
    }
}

/// The three steps that prove a change.
pub(super) fn change(viewport: Viewport, item: Locator, control: Locator, starts: Starts) -> Plan {
    let steps = vec![
        assertion(starts, item.clone()),
        Step::Click { locator: control },
        assertion(starts.opposite(), item),
    ];
    Plan { viewport, steps }
}

/// A plan for when there is nothing to go on.
pub(super) fn placeholder(viewport: Viewport) -> Plan {
    Plan { viewport, steps: vec![Step::AssertVisible { locator: Locator::Css("html".into()) }] }
}

/// A missing element fails `assert-hidden`. This selector matches the element while there is one,
/// and otherwise the page's `head`, which is hidden.
pub(super) fn or_absent(selector: &str) -> Locator {
    Locator::Css(format!("{selector}, html:not(:has({selector})) > head"))
}

pub(super) fn uses(plan: &Plan, locator: &Locator) -> bool {
    plan.steps.iter().any(|step| step.locator() == Some(locator))
}

pub(super) fn substitute(plan: &Plan, old: &Locator, new: &Locator) -> Plan {
    let mut plan = plan.clone();
    for locator in plan.steps.iter_mut().filter_map(Step::locator_mut).filter(|it| *it == old) {
        locator.clone_from(new);
    }
    plan
}

/// Turns the chosen assertions of visibility into their opposites.
pub(super) fn flip(plan: &Plan, chosen: impl Fn(usize, &Locator) -> bool) -> Plan {
    let steps = plan.steps.iter().enumerate().map(|(index, step)| match asserted(step) {
        Some((state, it)) if chosen(index, it) => assertion(state.opposite(), it.clone()),
        _ => step.clone(),
    });
    Plan { viewport: plan.viewport, steps: steps.collect() }
}

pub(super) fn keep(plan: &Plan, kept: impl Fn(usize, &Step) -> bool) -> Plan {
    let steps = plan.steps.iter().enumerate().filter(|&(index, step)| kept(index, step));
    Plan { viewport: plan.viewport, steps: steps.map(|(_, step)| step.clone()).collect() }
}

/// Cuts a plan down to the limits of one request. The steps after `focus` go first, then the
/// assertions before it, which change nothing, and only then the way to it.
pub(super) fn fit(plan: &Plan, focus: usize) -> Option<Plan> {
    let (mut plan, mut focus) = (plan.clone(), focus);
    while plan.validate(Length::Short).is_err() {
        let last = plan.steps.len().checked_sub(1)?;
        let idle = plan.steps[..last].iter().position(|step| step.action().is_assertion());
        let spare = idle.filter(|_| last == focus).unwrap_or(last);
        plan.steps.remove(spare);
        focus -= usize::from(spare < focus);
    }
    Some(plan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_plan_keeps_the_step_that_failed_and_the_way_to_it() {
        let look = |n: usize| assertion(Starts::Visible, Locator::Css(format!("#n{n}")));
        let steps = (0..40).map(|n| if n % 10 == 0 { Step::Reload } else { look(n) }).collect();

        let fitted = fit(&Plan { viewport: Viewport::default(), steps }, 25).unwrap();

        assert_eq!(fitted.steps.len(), 12);
        assert_eq!(fitted.steps.last(), Some(&look(25)));
        assert_eq!(fitted.steps.iter().filter(|&step| *step == Step::Reload).count(), 3);
    }
}
