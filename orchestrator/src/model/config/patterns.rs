//! How the names, paths and addresses that a user writes are understood.

use std::path::{Path, PathBuf};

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
/// None if it has no wildcard, or is too long to be anything but a name.
pub fn wildcards(pattern: &str) -> Option<Regex> {
    let part = |c: char| match c {
        '*' => ".*".to_owned(),
        '?' => ".".to_owned(),
        _ => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    let parts: String = pattern.contains(['*', '?']).then(|| pattern.chars().map(part))?.collect();
    Regex::new(&format!("^{parts}$")).ok()
}

pub(super) fn paths_matching(pattern: &Path) -> Result<Vec<PathBuf>, String> {
    // Editors and macOS leave hidden files such as `._site.toml` beside the real ones.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&pattern.to_string_lossy(), options).map_err(|error| error.msg)?;
    paths.map(|path| path.map_err(|error| error.to_string())).collect()
}

/// False if either is not there.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// None unless it is an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
