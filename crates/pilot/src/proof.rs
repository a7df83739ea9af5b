//! Whether a claim proves that a journey achieved something, and the steps that assert it.

use muster_inspector::outline::{Item, Kind, Outline};
use muster_protocol::browser::{Locator, Step};

use crate::{
    claim::{Claim, Expect, State, fold},
    trail::{Trail, is_in_place_of, is_same},
    view,
};

const CHECKED: &str = r#":checked, [aria-checked="true"], [aria-pressed="true"]"#;
const DISABLED: &str = r#":disabled, [aria-disabled="true"], [aria-disabled="true"] *, [inert] *"#;

/// A claim that the outlines bear out. The browser has yet to.
#[derive(Debug)]
pub(crate) struct Proof {
    pub claim: Claim,
    /// Ways to assert it, of which the first that holds will do.
    pub assertions: Vec<Step>,
    /// For something that is gone: that what stood before it is not, as it would be from a blank page.
    pub witness: Option<Step>,
    /// Whether a fresh load shows what the claim is measured against.
    pub from_start: bool,
    /// The item that shows it, unless it is an absence or the title.
    pub subject: Option<Item>,
}

/// Each follows a claim, as in `"Saved" is shown` "does not hold now".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ClaimError {
    #[error("does not hold on the page as it is now")]
    False,
    #[error("already held at the start")]
    Old,
    #[error("is not on any one line of the page")]
    Scattered,
    #[error("only repeats what the tester typed")]
    Typed,
    #[error("is the browser's doing, which ticks a box whatever the page does")]
    Ticked,
    #[error("proves nothing, since it was not there when the tester came to this address")]
    NeverThere,
    #[error("proves nothing, since all else that the page said is gone too")]
    Wiped,
    #[error("proves nothing, since that control was never seen otherwise")]
    Unchanged,
    #[error("failed in the browser: {0}")]
    Refuted(String),
    #[error("also holds on a fresh load, with no step taken")]
    Fresh,
}

impl Proof {
    pub fn of(claim: &Claim, trail: &Trail) -> Result<Self, ClaimError> {
        if !claim.holds(trail.now()) {
            return Err(ClaimError::False);
        }
        let proof = Self {
            claim: claim.clone(),
            assertions: Vec::new(),
            witness: None,
            from_start: true,
            subject: None,
        };
        match claim.expect {
            Expect::Gone => proof.gone(trail),
            _ if trail.starts().any(|start| claim.holds(start)) => Err(ClaimError::Old),
            Expect::Shown => proof.shown(trail),
            Expect::State(state) => proof.in_state(state, trail),
        }
    }

    /// The claim, and the line that it was taken from, which may say "not" before those words.
    pub fn finding(&self) -> String {
        match &self.subject {
            Some(line) if fold(&line.name) != fold(&self.claim.text) => {
                format!("{}, in {}", self.claim, view::quote(&line.name))
            }
            _ => self.claim.to_string(),
        }
    }

    fn shown(self, trail: &Trail) -> Result<Self, ClaimError> {
        let now = trail.now();
        if is_echo(&self.claim, trail) {
            return Err(ClaimError::Typed);
        }
        // Of several, one outside any dialog or form says the most.
        let subject =
            self.claim.subjects(now).min_by_key(|item| (item.within.is_some(), item.is_control()));
        match subject {
            Some(item) => {
                Ok(Self { assertions: vec![presence(item)], subject: Some(item.clone()), ..self })
            }
            None if self.claim.is_in(&now.title) => Ok(Self {
                assertions: vec![Step::AssertTitle { expected_text: now.title.clone() }],
                ..self
            }),
            None => Err(ClaimError::Scattered),
        }
    }

    /// To leave a page is not to remove what is on it, so this is measured against the page's own
    /// first sight. `assert-hidden` needs its element, so a removal is asserted by what is left.
    fn gone(self, trail: &Trail) -> Result<Self, ClaimError> {
        let now = trail.now();
        let from_start = route(trail.start()) == route(now);
        let mut pages = trail.page_states().iter().map(|page_state| &page_state.page);
        let first = if from_start {
            trail.start()
        } else {
            pages.find(|page| route(page) == route(now)).unwrap_or(now)
        };
        if self.claim.holds(first) {
            return Err(if from_start { ClaimError::Old } else { ClaimError::NeverThere });
        }
        let item = self
            .claim
            .subjects(first)
            .min_by_key(|item| item.is_control())
            .ok_or(ClaimError::Scattered)?;
        if is_wiped(first, now, &self.claim) {
            return Err(ClaimError::Wiped);
        }

        let css = &item.selector;
        let successor = now.items.iter().find(|each| is_in_place_of(each, item));
        let replaced = successor.and_then(|successor| reads(css, successor));
        let vanished = [
            visible(format!(":root:not(:has({css}))")),
            Step::AssertHidden { locator: Locator::Css(css.clone()) },
            visible(format!(":root:has({css}:empty)")),
        ];
        let assertions = replaced.into_iter().chain(vanished).collect();

        let before = first.items.iter().take_while(|each| *each != item);
        let neighbours = before.filter(|each| each.kind == Kind::Content);
        let witness =
            neighbours.filter_map(|old| now.items.iter().find(|new| is_same(old, new))).last();
        Ok(Self { assertions, witness: witness.map(presence), from_start, ..self })
    }

    fn in_state(self, state: State, trail: &Trail) -> Result<Self, ClaimError> {
        let was_otherwise = |control: &&Item| {
            let mut earlier =
                trail.page_states().iter().flat_map(|page_state| page_state.page.controls());
            earlier.any(|old| is_same(old, control) && !state.of(old))
        };
        let mut subjects = self.claim.subjects(trail.now()).filter(|control| state.of(control));
        let control = subjects.find(was_otherwise).ok_or(ClaimError::Unchanged)?;
        let is_tick =
            control.kind == Kind::Box && matches!(state, State::Checked | State::Unchecked);
        if is_tick && trail.taken_actions().iter().any(|taken| taken.used(control)) {
            return Err(ClaimError::Ticked);
        }

        let condition = match state {
            State::Checked => format!(":is({CHECKED})"),
            State::Unchecked => format!(":not({CHECKED})"),
            State::Selected => r#"[aria-selected="true"]"#.to_owned(),
            State::Enabled => format!(":not({DISABLED})"),
            State::Disabled => format!(":is({DISABLED})"),
        };
        let css = format!("{}{condition}", control.selector);
        // A page may show a picture in place of the box itself.
        let unseen = Step::AssertHidden { locator: Locator::Css(css.clone()) };
        let unseen = (control.kind == Kind::Box).then_some(unseen);
        let assertions = [visible(css)].into_iter().chain(unseen).collect();
        Ok(Self { assertions, subject: Some(control.clone()), ..self })
    }
}

/// Asserts an item with its words, unless a plan cannot hold them.
fn presence(item: &Item) -> Step {
    match item.locator() {
        Locator::Css(css) => reads(&css, item).unwrap_or(visible(css)),
        locator => Step::AssertVisible { locator },
    }
}

/// That the element at `css` has this item's text.
fn reads(css: &str, item: &Item) -> Option<Step> {
    let locator = Locator::Css(css.to_owned());
    let step = Step::AssertText { locator, expected_text: item.text.clone() };
    (item.has_literal_text() && step.validate().is_ok()).then_some(step)
}

fn visible(css: String) -> Step {
    Step::AssertVisible { locator: Locator::Css(css) }
}

/// Whether the words came on the page as they were typed, and are still in their field.
fn is_echo(claim: &Claim, trail: &Trail) -> bool {
    let first = trail.page_states().iter().find(|page_state| claim.holds(&page_state.page));
    let cause =
        first.and_then(|page_state| trail.taken_actions().get(page_state.after.checked_sub(1)?));
    let Some(Step::Fill { value, .. }) = cause.map(|taken| &taken.step) else { return false };
    let mut held = trail.now().controls().filter_map(|control| control.value.as_deref());
    claim.is_in(value) && held.any(|held| fold(held) == fold(value))
}

/// Whether the page has lost its other lines as well, as it does to a crash or an error page.
fn is_wiped(first: &Outline, now: &Outline, claim: &Claim) -> bool {
    let mut others =
        first.items.iter().filter(|item| !item.name.is_empty() && !claim.is_in(&item.name));
    let is_left = |old: &Item| now.items.iter().any(|new| new.name == old.name);
    others.clone().any(|item| item.kind == Kind::Content) && !others.any(is_left)
}

/// The address without its query, or a fragment that is only a place on the page.
fn route(page: &Outline) -> (&str, &str) {
    let path = |text| str::split(text, ['?', '#']).next().unwrap_or_default();
    let fragment = page.address.split_once('#').map_or("", |(_, fragment)| fragment);
    (path(&page.address), if fragment.starts_with(['/', '!']) { path(fragment) } else { "" })
}
