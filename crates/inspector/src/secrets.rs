//! Takes a set-up's secrets out of what a page sends back.

use std::{borrow::Cow, cmp::Reverse};

use muster_protocol::prose::for_each_text;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

/// What stands in place of a secret.
pub(crate) const REDACTED: &str = "[redacted]";

/// How much of a secret must stand before an ellipsis to count as a shortened one.
const MIN_STUB_CHARS: usize = 4;

pub(crate) struct Secrets {
    /// Longest first, so that one which contains another goes whole.
    texts: Vec<String>,
    patterns: Vec<Regex>,
}

impl Secrets {
    pub fn new(secrets: &[String]) -> Self {
        let texts = secrets.iter().map(|text| text.trim().to_owned());
        let mut texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
        texts.sort_by_key(|text| Reverse(text.len()));
        Self { patterns: texts.iter().filter_map(|text| pattern(text)).collect(), texts }
    }

    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans: Vec<_> = (self.patterns.iter())
            .flat_map(|pattern| pattern.find_iter(text).map(|found| found.range()))
            .chain(
                text.match_indices('…').filter_map(|(end, _)| Some(self.stub(&text[..end])?..end)),
            )
            .collect();
        if spans.is_empty() {
            return text.into();
        }

        spans.sort_by_key(|span| span.start);
        let (mut redacted, mut done) = (String::new(), 0);
        for span in spans {
            if span.start >= done {
                redacted.extend([&text[done..span.start], REDACTED]);
            }
            done = done.max(span.end);
        }
        (redacted + &text[done..]).into()
    }

    /// Leaves the keys of objects alone: those are the script's, not the page's.
    pub fn redact_json(&self, value: &mut Value) {
        for_each_text(value, &mut |text| *text = self.redact(text).into_owned());
    }

    /// Where the start of a secret begins, if `text` ends with one.
    fn stub(&self, text: &str) -> Option<usize> {
        let starts = self.texts.iter().flat_map(|secret| {
            secret.char_indices().skip(MIN_STUB_CHARS).map(|(end, _)| &secret[..end])
        });
        starts
            .filter_map(|start| {
                let at = text.len().checked_sub(start.len())?;
                text.get(at..)?.eq_ignore_ascii_case(start).then_some(at)
            })
            .min()
    }
}

/// Matches the secret in any case, in groups as a card number is shown, and with any of its
/// characters escaped for a URL or a string.
fn pattern(secret: &str) -> Option<Regex> {
    let mut pattern = String::new();
    for (index, word) in secret.split_whitespace().enumerate() {
        if index > 0 {
            pattern += r"(?:\s|\+|%20|%0[9AD]|\\[nrt])*";
        }
        for (at, c) in word.char_indices() {
            if at > 0 {
                pattern += r"\s*";
            }
            if c.is_ascii_alphanumeric() {
                pattern.push(c);
            } else {
                let c = c.to_string();
                let encoded: String = c.bytes().map(|byte| format!("%{byte:02X}")).collect();
                pattern += &format!(r"(?:{encoded}|\\?{})", regex::escape(&c));
            }
        }
    }
    // With no limit on its size, a pattern that is built this way cannot be refused.
    RegexBuilder::new(&pattern).case_insensitive(true).size_limit(usize::MAX).build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_the_page_spells_it() {
        let secrets = Secrets::new(&["p@ss \"wörd\"".into(), "p@ss".into(), " ".into()]);
        for (text, redacted) in [
            ("is p@ss \"wörd\"!", "is [redacted]!"),
            ("is P@SS\n \"WÖRD\"!", "is [redacted]!"),
            ("?pw=p%40ss+%22w%C3%B6rd%22&a=1", "?pw=[redacted]&a=1"),
            (r#""p@ss \"wörd\"""#, r#""[redacted]""#),
            ("cut p@ss \"wö…", "cut [redacted]…"),
            ("shown as p@ ss", "shown as [redacted]"),
            ("p@ssp@ss", "[redacted][redacted]"),
            ("a word… p@…", "a word… p@…"),
        ] {
            assert_eq!(secrets.redact(text), redacted);
        }
    }
}
