//! What a page asked for from outside its site, and what became of that.

use serde::{Deserialize, Serialize};

use crate::{
    devtools::network::Resource,
    explain::{and_more, leaving_for},
};

/// Each list has the first few, in the order in which they were asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Requests {
    /// With its popups and downloads.
    pub blocked_requests: Vec<String>,
    /// Those of them without which a sound page may not work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_scripts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_style_sheets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_fetches: Vec<String>,
    /// The first that would have taken the page's place. Whatever the steps found after that, a
    /// person would not have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_for: Option<String>,
    /// The addresses that were answered with a [`LocalCopy`](crate::LocalCopy).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub local_copies: Vec<String>,
}

impl Requests {
    const MAX_LISTED: usize = 32;

    pub(crate) fn block(&mut self, what: &str, kind: Resource) {
        match kind {
            Resource::Script => add(&mut self.blocked_scripts, what),
            Resource::Stylesheet => add(&mut self.blocked_style_sheets, what),
            Resource::Fetch => add(&mut self.blocked_fetches, what),
            _ => {}
        }
        add(&mut self.blocked_requests, what);
    }

    pub(crate) fn copy(&mut self, address: &str) {
        add(&mut self.local_copies, address);
    }

    /// A clause, if the page tried to leave its site.
    pub fn departure(&self) -> Option<String> {
        self.left_for.as_deref().map(leaving_for)
    }

    /// Whether something was blocked without which a sound page may not work.
    pub fn may_be_at_fault(&self) -> bool {
        self.essentials().next().is_some()
    }

    /// The clause of a failure, after what was blocked if that may be its cause.
    pub fn explaining(&self, failure: String) -> String {
        let mut essentials = self.essentials();
        let Some((kind, first)) = essentials.next() else { return failure };
        let others = essentials.count();
        let were = if others == 0 { "was" } else { "were" };
        format!("the {kind} {} {were} blocked, which may be why {failure}", and_more(first, others))
    }

    /// The likeliest cause of a failure comes first.
    fn essentials(&self) -> impl Iterator<Item = (&str, &String)> {
        let lists = [
            ("script", &self.blocked_scripts),
            ("style sheet", &self.blocked_style_sheets),
            ("request for", &self.blocked_fetches),
        ];
        lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |address| (kind, address)))
    }

    /// Drops the last of the longest list, unless that is all that it has.
    pub(super) fn shed(&mut self) -> bool {
        let lists = [
            &mut self.blocked_requests,
            &mut self.blocked_scripts,
            &mut self.blocked_style_sheets,
            &mut self.blocked_fetches,
            &mut self.local_copies,
        ];
        let longest = lists.into_iter().max_by_key(|list| list.len());
        longest.filter(|list| list.len() > 1).and_then(Vec::pop).is_some()
    }
}

fn add(list: &mut Vec<String>, entry: &str) {
    if list.len() < Requests::MAX_LISTED && !list.iter().any(|listed| listed == entry) {
        list.push(entry.to_owned());
    }
}
