//! How the names, paths and addresses that a user writes are understood.

use std::path::Path;

use globset::{Glob, GlobBuilder};
use regex::Regex;
use url::Url;

/// A pattern for files, in which `*` stays within a folder.
pub fn file_pattern(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// A name may itself hold a wildcard, so it always matches itself.
pub(super) fn name_matches(pattern: &str, name: &str) -> bool {
    pattern == name || glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

/// A pattern in which only `*` and `?` are special, since an id may hold any other character.
pub struct Wildcards(Regex);

impl Wildcards {
    /// None if it has no wildcard, or is too long to be anything but a name.
    pub fn new(pattern: &str) -> Option<Self> {
        let part = |c: char| match c {
            '*' => ".*".to_owned(),
            '?' => ".".to_owned(),
            _ => regex::escape(c.encode_utf8(&mut [0; 4])),
        };
        let parts: String =
            pattern.contains(['*', '?']).then(|| pattern.chars().map(part))?.collect();
        Regex::new(&format!("^{parts}$")).ok().map(Self)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

/// False if either is not there.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// None unless it is an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
