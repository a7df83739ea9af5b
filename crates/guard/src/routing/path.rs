//! The syntax of the paths that routing understands.

use std::borrow::Cow;

use regex::regex;

pub(super) const MAX_CHARS: usize = 512;
const MAX_PARTS: usize = 12;
const MAX_PART_CHARS: usize = 64;

/// With forward slashes, and relative if it names the workspace. The workspace itself is empty.
pub(crate) fn normalise(path: &str, root: &str) -> String {
    let (path, root) = (with_slashes(path), with_slashes(root));
    let inside = |root: &str| match path.strip_prefix(root).filter(|_| !root.is_empty())? {
        "" => Some(""),
        // With a second slash, what is left would pass for a rooted path.
        rest => rest.strip_prefix('/').filter(|rest| !rest.starts_with('/')),
    };
    let rest = inside(root.trim_end_matches('/')).or_else(|| inside("/workspace")).unwrap_or(&path);
    match rest.strip_prefix("./") {
        Some(below) if !below.starts_with('/') => below.to_owned(),
        _ if rest == "." => String::new(),
        _ => rest.to_owned(),
    }
}

fn with_slashes(path: &str) -> Cow<'_, str> {
    if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
}

/// The parts of a relative path, if each can only lead further down.
pub(super) fn parts(path: &str) -> Option<Vec<&str>> {
    if path.len() > MAX_CHARS || path.starts_with('~') {
        return None;
    }
    let descends = |part: &str| {
        !part.trim_matches(['.', ' ']).is_empty()
            && !part.contains(|c: char| c == ':' || c.is_control())
    };
    path.split('/').map(|part| descends(part).then_some(part)).collect()
}

/// Whether any filesystem takes a path of these parts.
pub(super) fn is_portable(parts: &[&str]) -> bool {
    parts.len() <= MAX_PARTS && parts.iter().all(|part| is_part(part))
}

pub(super) fn is_part(part: &str) -> bool {
    // Windows takes `con.txt` for the device too.
    let device = regex!(r"(?i-u)^(?:con|prn|aux|nul|com[1-9]|lpt[1-9])(?:\.|$)");
    part.len() <= MAX_PART_CHARS
        && part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'))
        && !part.ends_with('.')
        && !device.is_match(part)
}
