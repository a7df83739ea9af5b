//! Finds the mistakes that the types alone let through.

mod agents;
mod browsing;
mod checks;
mod fleet;
mod known;
mod measures;
mod proof;
mod rubrics;
mod scenarios;
mod sets;

use std::{ops::RangeInclusive, time::Duration};

use muster_protocol::template::{Template, Variables};

use super::{Mistake, Mistakes, Place, is_named, keys::MainFile};

pub(super) use self::{
    agents::agents,
    browsing::browsing,
    fleet::fleet,
    known::known,
    measures::measures,
    proof::proof,
    scenarios::{in_their_chains, scenarios},
    sets::sets,
};

pub use self::proof::unproven;

const MAX_NAME_BYTES: usize = 200;
const DURATIONS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(24 * 7);

/// Whether `text` can name a project, host, agent or label: these end up in paths and headers.
pub fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

pub(super) fn stays_inside(path: &str) -> bool {
    !path.starts_with(['/', '~']) && path.split('/').all(|part| part != "..")
}

/// The path without `./` and spare slashes, if it names something inside its folder.
pub fn plain_path(path: &str) -> Option<String> {
    let parts = Vec::from_iter(path.split('/').filter(|part| !matches!(*part, "" | ".")));
    (stays_inside(path) && !parts.is_empty() && !path.contains('\0')).then(|| parts.join("/"))
}

/// The text with `value` for every placeholder.
fn filled(template: &Template, value: &str) -> String {
    let values = template.variables().fold(Variables::default(), |all, name| all.with(name, value));
    template.render(&values).unwrap_or_default()
}

impl Mistakes {
    pub(super) fn require(&mut self, holds: bool, place: &Place, message: &str, remedy: &str) {
        if !holds {
            self.add_at(place, message, remedy);
        }
    }

    fn require_cache(&mut self, folders: &[String], table: &Place) {
        for (index, folder) in folders.iter().enumerate() {
            self.require(
                plain_path(folder).is_some() && !folder.contains(['*', '?']) && !folder.contains("{{"),
                &table.key("cache").index(index),
                "this is not a folder inside the commit's tree",
                "give a path relative to the top of the repository, with no wildcard or placeholder",
            );
        }
    }

    fn require_name(&mut self, name: &str, place: &Place) {
        let remedy = "use letters, digits, `.`, `_` and `-`, and start with a letter or digit";
        self.require(is_name(name), place, &format!("`{name}` is not a valid name"), remedy);
    }

    pub(super) fn require_variable(&mut self, name: &str, place: &Place) {
        self.require(
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
            place,
            "this is not the name of an environment variable",
            "name the variable that holds the secret, and never write the secret itself",
        );
    }

    pub(super) fn require_within(
        &mut self,
        range: &RangeInclusive<Duration>,
        value: Duration,
        place: &Place,
    ) {
        let [least, most] =
            [range.start(), range.end()].map(|end| humantime::format_duration(*end));
        let remedy = format!("give one from {least} to {most}");
        self.require(range.contains(&value), place, "this duration is out of range", &remedy);
    }

    pub(super) fn unknown<'a>(
        &mut self,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
        place: &Place,
    ) {
        self.add(|| place.locate(Mistake::unknown(what, name, known)));
    }

    pub(super) fn require_host(&mut self, name: &str, main: &MainFile, place: &Place) {
        if !main.hosts.keys().any(|host| is_named(host, name)) {
            self.unknown("host", name, main.hosts.keys(), place);
        }
    }
}
