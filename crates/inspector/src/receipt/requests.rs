//! What a page asked for from outside its site, and what became of that.

use serde::{Deserialize, Serialize};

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
    /// The addresses that were answered with a [`LocalCopy`](crate::LocalCopy).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub local_copies: Vec<String>,
}

impl Requests {
    const MAX_LISTED: usize = 32;

    /// `kind` is a resource type, as DevTools names it.
    pub(crate) fn block(&mut self, what: &str, kind: &str) {
        match kind {
            "Script" => add(&mut self.blocked_scripts, what),
            "Stylesheet" => add(&mut self.blocked_style_sheets, what),
            _ => {}
        }
        add(&mut self.blocked_requests, what);
    }

    pub(crate) fn copy(&mut self, address: &str) {
        add(&mut self.local_copies, address);
    }

    /// Whether a script or a style sheet was blocked.
    pub fn lacks_code(&self) -> bool {
        !(self.blocked_scripts.is_empty() && self.blocked_style_sheets.is_empty())
    }

    /// The clause of a failure, after any blocked script or style sheet, which may be its cause.
    pub fn explaining(&self, failure: String) -> String {
        let (kind, first) = match (self.blocked_scripts.first(), self.blocked_style_sheets.first())
        {
            (Some(script), _) => ("script", script),
            (None, Some(sheet)) => ("style sheet", sheet),
            (None, None) => return failure,
        };
        let (more, were) = match self.blocked_scripts.len() + self.blocked_style_sheets.len() - 1 {
            0 => (String::new(), "was"),
            others => (format!(" and {others} more"), "were"),
        };
        format!("the {kind} {first}{more} {were} blocked, which may be why {failure}")
    }

    /// Drops the last of the longest list, unless that is all that it has.
    pub(super) fn shed(&mut self) -> bool {
        let Self { blocked_requests, blocked_scripts, blocked_style_sheets, local_copies } = self;
        let lists = [blocked_requests, blocked_scripts, blocked_style_sheets, local_copies];
        let longest = lists.into_iter().max_by_key(|list| list.len());
        longest.filter(|list| list.len() > 1).and_then(Vec::pop).is_some()
    }
}

fn add(list: &mut Vec<String>, entry: &str) {
    if list.len() < Requests::MAX_LISTED && !list.iter().any(|listed| listed == entry) {
        list.push(entry.to_owned());
    }
}
