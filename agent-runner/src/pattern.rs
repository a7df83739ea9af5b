//! Patterns for paths, in which `*` stays within a folder, `**` does not, and values are literal.

use std::{fmt, path::Path};

use globset::{GlobBuilder, GlobMatcher};
use muster_protocol::template::{Template, Variables};

use crate::abort::{Abort, OrError};

/// A folder named outright, and a glob for the paths under it.
pub struct Pattern {
    /// As written, so it may be relative or start with `~`.
    pub base: String,
    /// How far under `base` a match can be.
    depth: usize,
    /// A glob for each of the first folders on the way there.
    folders: Vec<GlobMatcher>,
    glob: GlobMatcher,
    shown: String,
}

impl Pattern {
    pub fn new(template: &Template, values: &Variables) -> Result<Self, Abort> {
        let (shown, text) = (template.render(values)?, template.render_escaped(values, escape)?);
        let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let literals: Vec<_> = parts.iter().map_while(|part| literal(part)).collect();
        let rest = &parts[literals.len()..];

        let root = if text.starts_with('/') { "/" } else { "" };
        let depth = if rest.contains(&"**") { usize::MAX } else { rest.len() };
        let glob = compile(&rest.join("/"))
            .map_err(|error| error.kind().clone())
            .or_error(format_args!("{shown} is not a valid pattern"))?;
        // A part that is no glob by itself opens braces with a slash in them.
        let folders = (rest[..rest.len().saturating_sub(1)].iter())
            .map_while(|part| compile(part).ok().filter(|_| *part != "**"))
            .collect();
        Ok(Self { base: format!("{root}{}", literals.join("/")), depth, folders, glob, shown })
    }

    /// Whether a search must enter `folder`. `base` is as for [`Self::matches`].
    pub fn may_match_under(&self, base: &Path, folder: &Path) -> bool {
        folder.strip_prefix(base).is_ok_and(|rest| {
            rest.iter().count() < self.depth
                && rest.iter().zip(&self.folders).all(|(name, glob)| glob.is_match(name))
        })
    }

    /// Whether `path` matches, where `base` is [`Self::base`] in the same terms as `path`.
    pub fn matches(&self, base: &Path, path: &Path) -> bool {
        match path.strip_prefix(base) {
            Ok(rest) if rest.as_os_str().is_empty() => matches!(self.glob.glob().glob(), "" | "**"),
            Ok(rest) => self.glob.is_match(rest),
            Err(_) => false,
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.shown)
    }
}

fn compile(glob: &str) -> Result<GlobMatcher, globset::Error> {
    let glob = GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build()?;
    Ok(glob.compile_matcher())
}

fn escape(value: &str) -> String {
    let mut escaped = String::new();
    for c in value.chars() {
        escaped.extend(r"\*?[]{},".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

/// The one name that `part` matches, unless it has a wildcard.
fn literal(part: &str) -> Option<String> {
    let (mut name, mut chars) = (String::new(), part.chars());
    while let Some(c) = chars.next() {
        match c {
            '*' | '?' | '[' | '{' => return None,
            '\\' => name.push(chars.next()?),
            _ => name.push(c),
        }
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Result<Pattern, Abort> {
        Pattern::new(&text.into(), &Variables::default().with("odd", r"[a]*\{b,c}"))
    }

    #[test]
    fn patterns_mean_what_they_do_in_a_shell() {
        for (text, path, expected) in [
            ("*.txt", "a.txt", true),
            ("*.txt", "d/a.txt", false),
            ("**/*.txt", "a.txt", true),
            ("d/**/*.txt", "d/e/f/a.txt", true),
            ("./site/", "site", true),
            ("site", "site/inner", false),
            ("site", "site-2", false),
            ("{a,b}/x", "b/x", true),
            (".", "", true),
            (".", "site", false),
            ("*", "", false),
            ("**", "", true),
            ("{{ odd }}/x", r"[a]*\{b,c}/x", true),
            ("*/{{ odd }}", r"d/[a]*\{b,c}", true),
            ("*/{{ odd }}", "d/ab", false),
        ] {
            let pattern = pattern(text).unwrap();
            let matches = pattern.matches(pattern.base.as_ref(), path.as_ref());
            assert_eq!(matches, expected, "{text} against {path}");
        }
    }

    #[test]
    fn a_search_goes_no_wider_than_the_wildcards() {
        for (text, folder, expected) in [
            ("~/logs/*/a.jsonl", "~", false),
            ("~/logs/*/a.jsonl", "~/logs/x", true),
            ("~/logs/*/a.jsonl", "~/logs/x/y", false),
            ("*/target/*.xml", "app/target", true),
            ("*/target/*.xml", "app/node_modules", false),
            ("test-*/**/out/*.xml", "test-a/b/c/d", true),
            ("test-*/**/out/*.xml", "src", false),
            ("{a/b,c}/*.xml", "a/b", true),
        ] {
            let pattern = pattern(text).unwrap();
            let enters = pattern.may_match_under(pattern.base.as_ref(), folder.as_ref());
            assert_eq!(enters, expected, "{text} in {folder}");
        }
    }

    #[test]
    fn a_broken_pattern_is_named() {
        let Err(Abort::Error(reason)) = pattern("site-[") else { panic!("it was accepted") };
        assert!(reason.starts_with("site-[ is not a valid pattern: unclosed"), "{reason}");
    }
}
