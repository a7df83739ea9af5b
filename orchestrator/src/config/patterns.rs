//! How the names, paths and addresses that a user writes are understood.

use std::path::Path;

use globset::{Glob, GlobBuilder};
use url::Url;

/// A pattern for files, in which `*` stays within a folder.
pub fn file_pattern(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// A name may itself hold a wildcard, so it always matches itself.
pub(super) fn name_matches(pattern: &str, name: &str) -> bool {
    pattern == name || glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

/// False if either is not there.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// None unless it is an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
