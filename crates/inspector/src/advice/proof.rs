//! What a plan that passes has shown about a change.

use muster_protocol::{
    browser::{Locator, Step},
    requirement::Starts,
};

use super::edit::asserted;

/// One locator, asserted one way and then the other, with a click in between.
#[derive(Debug, PartialEq)]
pub(super) struct Transition<'a> {
    pub item: &'a Locator,
    pub from: Starts,
    /// The click, if nothing else was done between the two assertions.
    pub control: Option<&'a Locator>,
}

pub(super) fn transitions(steps: &[Step]) -> impl Iterator<Item = Transition<'_>> {
    (0..steps.len()).filter_map(|end| {
        let (to, item) = asserted(&steps[end])?;
        let (start, from) = last_assertion(&steps[..end], item).filter(|&(_, from)| from != to)?;
        let between = steps[start..end].iter().filter(|step| !step.action().is_assertion());
        let control = match between.collect::<Vec<_>>()[..] {
            [Step::Click { locator }] => Some(locator),
            ref actions if actions.iter().any(|step| matches!(step, Step::Click { .. })) => None,
            _ => return None,
        };
        Some(Transition { item, from, control })
    })
}

/// Where and how these steps last assert whether the element is visible.
pub(super) fn last_assertion(steps: &[Step], locator: &Locator) -> Option<(usize, Starts)> {
    steps.iter().enumerate().rev().find_map(|(index, step)| {
        asserted(step).filter(|&(_, it)| it == locator).map(|(state, _)| (index, state))
    })
}

#[cfg(test)]
mod tests {
    use super::{super::fixtures::plan, *};

    fn found(steps: &str) -> Vec<(Starts, bool)> {
        transitions(&plan(steps).steps).map(|it| (it.from, it.control.is_some())).collect()
    }

    #[test]
    fn opposite_assertions_around_a_click_are_a_transition_in_either_direction() {
        assert_eq!(found("hidden #a, click #b, visible h1, visible #a"), [(Starts::Hidden, true)]);
        assert_eq!(found("visible #a, click #b, hidden #a"), [(Starts::Visible, true)]);
    }

    #[test]
    fn two_actions_leave_it_open_which_one_made_the_change() {
        assert_eq!(found("hidden #a, click #b, click #b, visible #a"), [(Starts::Hidden, false)]);
    }

    #[test]
    fn nothing_less_is_a_transition() {
        for steps in [
            "click #b, visible #a",
            "hidden #a, click #b, visible #c",
            "hidden #a, click #b, hidden #a",
            "click #b, hidden #a, visible #a",
            "hidden #a, reload, visible #a",
        ] {
            assert_eq!(found(steps), [], "{steps}");
        }
    }
}
