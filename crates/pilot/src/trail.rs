//! What was done on a journey, and what the page was like after each thing.

use std::collections::HashSet;

use muster_inspector::outline::{Item, Kind, Outline};
use muster_protocol::{Digest, browser::Step};

use crate::{claim::Claim, view};

pub(crate) struct Trail {
    /// The page whenever it had changed, from its first measurement on.
    page_states: Vec<PageState>,
    taken_actions: Vec<TakenAction>,
    /// Each with the state in which it was made, and whether it held.
    checks: Vec<(Claim, Digest, bool)>,
}

pub(crate) struct PageState {
    pub page: Outline,
    state: Digest,
    /// How many actions came before it.
    pub after: usize,
}

/// An action that reached the browser.
pub(crate) struct TakenAction {
    pub step: Step,
    pub control: Option<Item>,
    from: Digest,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Failed(String),
    Nothing,
    /// The page changed, but still stands where it stood: it shows a message, say.
    Changed,
    /// The page came to a new stage, at which the same control may do something else.
    MovedOn,
}

impl Trail {
    pub fn new(start: Outline) -> Self {
        let page_state = PageState { state: start.state(), page: start, after: 0 };
        Self { page_states: vec![page_state], taken_actions: Vec::new(), checks: Vec::new() }
    }

    pub fn now(&self) -> &Outline {
        &self.latest().page
    }

    /// The page as the first action found it.
    pub fn start(&self) -> &Outline {
        self.starts().last().unwrap_or(self.now())
    }

    /// Every form that the page took before an action first succeeded.
    pub fn starts(&self) -> impl Iterator<Item = &Outline> {
        let failed = self.taken_actions.iter().take_while(|taken| !taken.succeeded()).count();
        self.page_states
            .iter()
            .take_while(move |page_state| page_state.after <= failed)
            .map(|page_state| &page_state.page)
    }

    pub fn page_states(&self) -> &[PageState] {
        &self.page_states
    }

    pub fn taken_actions(&self) -> &[TakenAction] {
        &self.taken_actions
    }

    /// The page was measured. A change is put down to the last action, whose result may come late.
    pub fn saw(&mut self, page: Outline) {
        let (state, after) = (page.state(), self.taken_actions.len());
        if state == self.latest().state {
            return;
        }
        let earlier = &self.page_states
            [..self.page_states.partition_point(|page_state| page_state.after < after)];
        if let Some(taken) = self.taken_actions.last_mut().filter(|taken| taken.succeeded())
            && let Some(before) = earlier.last()
        {
            let is_new = earlier.iter().all(|page_state| page_state.state != state);
            let moved_on = is_new && has_moved_on(&before.page, &page);
            taken.effect = if moved_on { Effect::MovedOn } else { Effect::Changed };
        }
        self.page_states.push(PageState { page, state, after });
    }

    /// `after` is the page once the step was taken, or had failed.
    pub fn did(
        &mut self,
        step: Step,
        control: Option<Item>,
        failure: Option<String>,
        after: Outline,
    ) -> Effect {
        let effect = failure.map_or(Effect::Nothing, Effect::Failed);
        self.taken_actions.push(TakenAction { step, control, from: self.latest().state, effect });
        self.saw(after);
        self.taken_actions[self.taken_actions.len() - 1].effect.clone()
    }

    pub fn checked(&mut self, claim: Claim, held: bool) {
        if !self.has_checked(&claim) {
            self.checks.push((claim, self.latest().state, held));
        }
    }

    /// On the page as it is now.
    pub fn has_checked(&self, claim: &Claim) -> bool {
        self.checks
            .iter()
            .any(|(made, state, _)| made.means(claim) && *state == self.latest().state)
    }

    /// How many different states the page has been in. Going back and forth adds none.
    pub fn states(&self) -> usize {
        self.page_states.iter().map(|page_state| page_state.state).collect::<HashSet<_>>().len()
    }

    /// Whether to use this control now would be to take a step again. A field may get another value.
    pub fn would_repeat(&self, control: &Item) -> bool {
        let just_taken = |taken: &TakenAction| {
            taken.used(control) && matches!(taken.effect, Effect::Nothing | Effect::Changed)
        };
        let from_here =
            |taken: &TakenAction| taken.used(control) && taken.from == self.latest().state;
        !takes_value(control)
            && (self.taken_actions.last().is_some_and(just_taken)
                || self.taken_actions.iter().any(from_here))
    }

    /// The usable controls in open dialogs and forms that were not tried at this stage.
    pub fn untried(&self) -> Vec<&Item> {
        let began = self.taken_actions.iter().rposition(TakenAction::begins_stage);
        let this_stage = &self.taken_actions[began.map_or(0, |index| index + 1)..];
        let is_tried = |control: &Item| {
            // A wizard's one Next button is new at each stage, and a field that was filled is not.
            let taken_actions =
                if control.kind == Kind::Clickable { this_stage } else { &self.taken_actions };
            taken_actions.iter().any(|taken| taken.succeeded() && taken.used(control))
                || self.would_repeat(control)
        };
        let open = self.now().controls().filter(|item| item.within.is_some() && item.is_usable());
        open.filter(|control| !is_tried(control)).collect()
    }

    /// The first action that the page refused or ignored.
    pub fn first_failed_action(&self) -> Option<&TakenAction> {
        self.taken_actions.iter().find(|taken| match taken.effect {
            Effect::Failed(_) => true,
            Effect::Nothing => taken.control.as_ref().is_some_and(|control| !takes_value(control)),
            Effect::Changed | Effect::MovedOn => false,
        })
    }

    /// The actions that succeeded.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.taken_actions.iter().filter(|taken| taken.succeeded()).map(|taken| &taken.step)
    }

    /// A line for each action, and for each check of the page as it is now.
    pub fn account(&self) -> String {
        let taken_actions = (1..)
            .zip(&self.taken_actions)
            .map(|(number, taken)| format!("{number}. {}\n", taken.account()));
        let current = self.checks.iter().filter(|(_, state, _)| *state == self.latest().state);
        let checks = current.map(|(claim, _, held)| format!("checked that {claim}: {held}\n"));
        let lines: String = taken_actions.chain(checks).collect();
        if lines.is_empty() { "(none)\n".into() } else { lines }
    }

    fn latest(&self) -> &PageState {
        &self.page_states[self.page_states.len() - 1]
    }
}

impl TakenAction {
    fn succeeded(&self) -> bool {
        !matches!(self.effect, Effect::Failed(_))
    }

    /// Whether a button may do something else after it: a form that was mended can be sent again.
    fn begins_stage(&self) -> bool {
        let is_entry = self.control.as_ref().is_some_and(|control| control.kind != Kind::Clickable);
        self.effect == Effect::MovedOn || (is_entry && self.effect == Effect::Changed)
    }

    pub fn used(&self, control: &Item) -> bool {
        self.control.as_ref().is_some_and(|used| is_same(used, control))
    }

    /// Such as `click button "Save": nothing changed`.
    pub fn account(&self) -> String {
        let control = self.control.as_ref().map_or_else(|| "the page".into(), view::name);
        let action = match &self.step {
            Step::Fill { value, .. } => format!("fill {control} with {}", view::quote(value)),
            Step::SelectOption { value, .. } => {
                format!("select {} in {control}", view::quote(value))
            }
            Step::Press { key, .. } => format!("press {key} on {control}"),
            step => format!("{} {control}", step.action()),
        };
        match &self.effect {
            Effect::Failed(reason) => format!("{action}: it failed with {}", view::quote(reason)),
            Effect::Nothing => format!("{action}: nothing changed"),
            Effect::Changed | Effect::MovedOn => format!("{action}: the page changed"),
        }
    }
}

/// Whether two outlines speak of one thing.
pub(crate) fn is_same(one: &Item, other: &Item) -> bool {
    is_in_place_of(one, other) && one.name == other.name
}

/// A selector alone will not do, since it changes when its element loses its last sibling.
pub(crate) fn is_in_place_of(one: &Item, other: &Item) -> bool {
    one.selector == other.selector || one.path == other.path
}

fn takes_value(control: &Item) -> bool {
    matches!(control.kind, Kind::Field | Kind::Select)
}

/// Whether the page has another address or other controls, or has dropped some of its text.
fn has_moved_on(before: &Outline, after: &Outline) -> bool {
    let is_dropped = |item: &Item| after.items.iter().all(|each| each.name != item.name);
    before.address != after.address
        || before.controls().map(|item| &item.name).ne(after.controls().map(|item| &item.name))
        || before.items.iter().filter(|item| item.role != "status").any(is_dropped)
}
