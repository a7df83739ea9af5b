//! Picks the owner's item and control out of two surveys: one at load, and one after the click.

use muster_protocol::{
    browser::{Locator, Plan, Step, Viewport},
    requirement::{Requirement, Starts},
};

use super::{
    edit,
    failure::{PageFailure, quote},
    proof::{Transition, transitions},
    survey::{Control, Evidence, Level, Place, Survey},
};
use crate::BlindSpot;

/// What a page has of a requirement.
#[derive(Debug, Default)]
pub(super) struct Finding {
    pub item: Option<Item>,
    /// The owner's control if it is `called` so, and otherwise the nearest.
    pub control: Option<Control>,
    /// Why the control could not be clicked.
    pub obstacle: Option<String>,
    /// The page that the click leads to, if the item goes only because its own page does.
    pub leaves_for: Option<String>,
    /// Kept only if the item was not seen to change.
    pub blind_spot: Option<BlindSpot>,
    /// What cut the survey short.
    pub trouble: Option<PageFailure>,
}

#[derive(Debug)]
pub(super) struct Item {
    /// Each matches it both before and after the click; the most lasting first.
    pub locators: Vec<Locator>,
    /// Those of the caller's locators that match it, a part of it, or something around it.
    pub aliases: Vec<Locator>,
    pub starts: Starts,
    pub changes: bool,
    /// Whether the click creates or removes it.
    pub comes_and_goes: bool,
    /// Whether it is merely a text that is always there, and has the item's name in it.
    pub is_only_mentioned: bool,
    /// Why its text is hidden, if all that changes is an empty box.
    pub blank: Option<String>,
}

impl Finding {
    /// With no click, there is no survey `after` it.
    pub fn new(before: Survey, after: Option<&Survey>, obstacle: Option<String>) -> Self {
        let item = choose(candidates(&before.places, &after.unwrap_or(&before).places));
        let goes =
            item.as_ref().is_some_and(|it| it.comes_and_goes && it.starts == Starts::Visible);
        let leaves_for =
            after.map(|it| it.path.clone()).filter(|path| goes && *path != before.path);
        let mut control = before.control;
        // A plan may click it again, under the name that the first click gave it.
        if let Some((control, later)) =
            control.as_mut().zip(after.and_then(|it| it.control.as_ref()))
        {
            control.aliases.extend_from_slice(&later.aliases);
        }
        Self { item, control, obstacle, leaves_for, blind_spot: None, trouble: None }
    }

    pub fn owners_control(&self) -> Option<&Control> {
        self.control.as_ref().filter(|control| control.called)
    }

    pub fn is_item(&self, locator: &Locator) -> bool {
        let item = self.item.as_ref();
        item.is_some_and(|it| it.aliases.contains(locator) || it.locators.contains(locator))
    }

    /// The first transition in these steps that is of the owner's item, by the owner's control.
    pub fn tested_by<'a>(&self, steps: &'a [Step]) -> Option<Transition<'a>> {
        let control = self.owners_control()?;
        transitions(steps).find(|transition| {
            let clicked = transition.control.is_some_and(|it| control.answers_to(it));
            clicked && self.is_item(transition.item)
        })
    }

    /// Whether these steps, if they pass, prove the requirement. The survey's own click has the
    /// last word, unless it could not be made: the steps may first clear the way to the control.
    pub fn proven_by(&self, steps: &[Step]) -> bool {
        let changes = self.item.as_ref().is_some_and(|item| item.changes && item.blank.is_none())
            && self.leaves_for.is_none();
        (changes || self.obstacle.is_some()) && self.tested_by(steps).is_some()
    }

    /// A proof holds in either direction, but whoever made it should hear if that is the wrong one.
    pub fn caveat(&self, requirement: &Requirement) -> Option<String> {
        let asked = requirement
            .starts
            .filter(|&it| self.item.as_ref().is_some_and(|item| item.starts != it))?;
        Some(format!(
            "But {} starts {}, and the owner asked for it {asked}.",
            quote(&requirement.item),
            asked.opposite()
        ))
    }

    /// The steps that test the requirement: in the owner's order if there is one, or else in the
    /// page's. What the page lacks is named as it will be once it is added.
    pub fn plan(&self, requirement: &Requirement, viewport: Viewport, shunned: &[Locator]) -> Plan {
        let pick = |locators: Vec<Locator>, role: &str, name: &str| {
            let mut usable = locators.into_iter().filter(|it| it.validate().is_ok());
            let by_name = || Locator::Role { role: role.to_owned(), name: name.to_owned() };
            usable.find(|it| !shunned.contains(it)).unwrap_or_else(by_name)
        };
        let item = self.item.as_ref().map(|item| item.locators.clone());
        let control = self.owners_control().map(|it| it.locators(&requirement.control));
        let starts = requirement.starts.or(self.item.as_ref().map(|item| item.starts));
        edit::change(
            viewport,
            pick(item.unwrap_or_default(), "heading", &requirement.item),
            pick(control.unwrap_or_default(), "button", &requirement.control),
            starts.unwrap_or(Starts::Hidden),
        )
    }
}

/// One place with the item's name, followed across the click.
struct Candidate {
    evidence: Evidence,
    item: Item,
}

fn candidates(before: &[Place], after: &[Place]) -> Vec<Candidate> {
    let within = |one: &Place, other: &Place| {
        let Some(innermost) = one.levels.first() else { return false };
        other.levels.iter().any(|level| !shared(innermost, level).is_empty())
    };
    let same = |one: &Place, other: &Place| {
        one.evidence == other.evidence && (within(one, other) || within(other, one))
    };
    let lasting = before.iter().map(|place| {
        let item = match after.iter().find(|later| same(place, later)) {
            Some(later) => lasting(place, later),
            None => fleeting(place, Starts::Visible),
        };
        (place, item)
    });
    let created = after.iter().filter(|later| !before.iter().any(|place| same(place, later)));
    let created = created.map(|place| (place, fleeting(place, Starts::Hidden)));
    let all = lasting.chain(created);
    all.filter_map(|(place, item)| Some(Candidate { evidence: place.evidence, item: item? }))
        .collect()
}

/// The surest candidate, and of equals the one that changes. What never hides gives way, as a line
/// of a programme does to the card that it announces; but a heading with the very name never does,
/// and nothing sure gives way to a passing mention.
fn choose(candidates: Vec<Candidate>) -> Option<Item> {
    let fixed = |it: &Candidate| it.item.starts == Starts::Visible && !it.item.changes;
    let surest_rival = candidates.iter().filter(|it| !fixed(it)).map(|it| it.evidence).min();
    let gives_way = |it: &Candidate| {
        let outdone = |rival| rival <= Evidence::Title || it.evidence > Evidence::Title;
        fixed(it) && it.evidence != Evidence::Heading && surest_rival.is_some_and(outdone)
    };
    let left = candidates.into_iter().filter(|it| !gives_way(it));
    left.min_by_key(|it| (it.evidence, !it.item.changes, fixed(it))).map(|it| it.item)
}

/// The level that stands for it is the outermost that is hidden or shown along with its name.
fn lasting(before: &Place, after: &Place) -> Option<Item> {
    let (was, is) = (before.is_visible(), after.is_visible());
    let pairs = before.levels.iter().filter_map(|old| {
        Some((old, after.levels.iter().find(|new| !shared(old, new).is_empty())?))
    });
    let pairs: Vec<_> = pairs.collect();
    let telling = match (was, is) {
        (true, true) => pairs.iter().find(|(old, _)| old.card),
        (false, false) => pairs.iter().rfind(|(old, new)| !old.visible && !new.visible),
        _ => pairs.iter().rfind(|(old, new)| (old.visible, new.visible) == (was, is)),
    };
    let (old, new) = telling.or(pairs.first())?;
    Some(Item {
        locators: shared(old, new).into_iter().cloned().map(Locator::Css).collect(),
        aliases: [&old.aliases[..], &new.aliases].concat(),
        starts: if was { Starts::Visible } else { Starts::Hidden },
        changes: was != is,
        comes_and_goes: false,
        is_only_mentioned: was && is && before.evidence > Evidence::Title,
        blank: if was { before } else { after }.blank.clone().filter(|_| was != is),
    })
}

/// An item that is in the page on one side of the click only.
fn fleeting(place: &Place, starts: Starts) -> Option<Item> {
    let changes = place.is_visible();
    let levels = place.levels.iter().filter(|level| level.visible == changes);
    // Only its innermost level is sure to come and go with it; the others may stay, and be empty.
    let levels: Vec<_> =
        levels.filter(|level| level.card).take(1).chain(place.levels.first()).collect();
    let selectors =
        levels.iter().flat_map(|level| level.counted.iter().chain(level.selectors.iter().take(2)));
    Some(Item {
        locators: selectors.map(|selector| edit::or_absent(selector)).collect(),
        aliases: levels.first()?.aliases.clone(),
        starts: if changes { starts } else { Starts::Hidden },
        changes,
        comes_and_goes: true,
        is_only_mentioned: false,
        blank: place.blank.clone(),
    })
}

fn shared<'a>(one: &'a Level, other: &Level) -> Vec<&'a String> {
    one.selectors.iter().filter(|selector| other.selectors.contains(selector)).collect()
}
