//! The `Log` domain: what the browser itself has to say about a page.

use regex::regex;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Added {
    entry: Entry,
}

#[derive(Deserialize)]
struct Entry {
    text: String,
}

impl Added {
    /// The address of a file that the page refused for its hash. No other event tells of that.
    pub fn failed_integrity(self) -> Option<String> {
        let found = regex!("'integrity' attribute for resource '(.*?)' with");
        Some(found.captures(&self.entry.text)?[1].to_owned())
    }
}
