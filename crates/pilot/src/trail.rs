//! What was done on a journey, and what the page was like after each thing.

use std::collections::HashSet;

use muster_inspector::outline::{Item, Kind, Outline};
use muster_protocol::{Digest, browser::Step};

use crate::{claim::Claim, view};

pub(crate) struct Trail {
    /// The page whenever it had changed, from its first measurement on.
    sights: Vec<Sight>,
    deeds: Vec<Deed>,
    /// Each with the state in which it was made, and whether it held.
    checks: Vec<(Claim, Digest, bool)>,
}

pub(crate) struct Sight {
    pub page: Outline,
    state: Digest,
    /// How many deeds came before it.
    pub after: usize,
}

/// An action that reached the browser.
pub(crate) struct Deed {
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
        let sight = Sight { state: start.state(), page: start, after: 0 };
        Self { sights: vec![sight], deeds: Vec::new(), checks: Vec::new() }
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
        let failed = self.deeds.iter().take_while(|deed| !deed.succeeded()).count();
        self.sights.iter().take_while(move |sight| sight.after <= failed).map(|sight| &sight.page)
    }

    pub fn sights(&self) -> &[Sight] {
        &self.sights
    }

    pub fn deeds(&self) -> &[Deed] {
        &self.deeds
    }

    /// The page was measured. A change is put down to the last deed, whose result may come late.
    pub fn saw(&mut self, page: Outline) {
        let (state, after) = (page.state(), self.deeds.len());
        if state == self.latest().state {
            return;
        }
        let earlier = &self.sights[..self.sights.partition_point(|sight| sight.after < after)];
        if let Some(deed) = self.deeds.last_mut().filter(|deed| deed.succeeded())
            && let Some(before) = earlier.last()
        {
            let is_new = earlier.iter().all(|sight| sight.state != state);
            let moved_on = is_new && has_moved_on(&before.page, &page);
            deed.effect = if moved_on { Effect::MovedOn } else { Effect::Changed };
        }
        self.sights.push(Sight { page, state, after });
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
        self.deeds.push(Deed { step, control, from: self.latest().state, effect });
        self.saw(after);
        self.deeds[self.deeds.len() - 1].effect.clone()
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
        self.sights.iter().map(|sight| sight.state).collect::<HashSet<_>>().len()
    }

    /// Whether to use this control now would be to take a step again. A field may get another value.
    pub fn would_repeat(&self, control: &Item) -> bool {
        let just_taken = |deed: &Deed| {
            deed.used(control) && matches!(deed.effect, Effect::Nothing | Effect::Changed)
        };
        let from_here = |deed: &Deed| deed.used(control) && deed.from == self.latest().state;
        !takes_value(control)
            && (self.deeds.last().is_some_and(just_taken) || self.deeds.iter().any(from_here))
    }

    /// The usable controls in open dialogs and forms that were not tried at this stage.
    pub fn untried(&self) -> Vec<&Item> {
        let began = self.deeds.iter().rposition(Deed::begins_stage);
        let this_stage = &self.deeds[began.map_or(0, |index| index + 1)..];
        let is_tried = |control: &Item| {
            // A wizard's one Next button is new at each stage, and a field that was filled is not.
            let deeds = if control.kind == Kind::Clickable { this_stage } else { &self.deeds };
            deeds.iter().any(|deed| deed.succeeded() && deed.used(control))
                || self.would_repeat(control)
        };
        let open = self.now().controls().filter(|item| item.within.is_some() && item.is_usable());
        open.filter(|control| !is_tried(control)).collect()
    }

    /// The first action that the page refused or ignored.
    pub fn first_setback(&self) -> Option<&Deed> {
        self.deeds.iter().find(|deed| match deed.effect {
            Effect::Failed(_) => true,
            Effect::Nothing => deed.control.as_ref().is_some_and(|control| !takes_value(control)),
            Effect::Changed | Effect::MovedOn => false,
        })
    }

    /// The actions that succeeded.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.deeds.iter().filter(|deed| deed.succeeded()).map(|deed| &deed.step)
    }

    /// A line for each action, and for each check of the page as it is now.
    pub fn account(&self) -> String {
        let deeds =
            (1..).zip(&self.deeds).map(|(number, deed)| format!("{number}. {}\n", deed.account()));
        let current = self.checks.iter().filter(|(_, state, _)| *state == self.latest().state);
        let checks = current.map(|(claim, _, held)| format!("checked that {claim}: {held}\n"));
        let lines: String = deeds.chain(checks).collect();
        if lines.is_empty() { "(none)\n".into() } else { lines }
    }

    fn latest(&self) -> &Sight {
        &self.sights[self.sights.len() - 1]
    }
}

impl Deed {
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
