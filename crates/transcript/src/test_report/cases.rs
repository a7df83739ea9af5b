//! Gathers a report's cases, and keeps the promises that hold for both formats.

use std::collections::{HashMap, HashSet};

use muster_protocol::{Digest, Outcome, prose::printable};
use regex::regex;
use unicode_normalization::UnicodeNormalization;

use super::{Case, Error, MAX_CASES};
use crate::{MAX_EXCERPT_CHARS, encoding::uncoloured, excerpt::excerpt};

/// The name of the case that stands for a run that did not finish.
const UNFINISHED: &str = "(unfinished)";

/// How much of its digest a name that was cut carries.
const DIGEST_CHARS: usize = 8;

#[derive(Default)]
pub(super) struct Cases {
    cases: Vec<Case>,
    doubt: Option<String>,
}

impl Cases {
    pub fn len(&self) -> usize {
        self.cases.len()
    }

    pub fn since(&mut self, first: usize) -> &mut [Case] {
        &mut self.cases[first..]
    }

    pub fn push(&mut self, case: Case) -> Result<(), Error> {
        if self.cases.len() == MAX_CASES {
            return Err(Error::TooManyCases);
        }
        self.cases.push(Case {
            suite: label(&case.suite),
            name: label(&case.name),
            outcome: case.outcome,
            message: case.message.as_deref().map(message).filter(|message| !message.is_empty()),
            seconds: case.seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0),
        });
        Ok(())
    }

    /// Notes a sign that the cases are not the whole story. The first one is kept.
    pub fn doubt(&mut self, reason: impl AsRef<str>) {
        self.doubt.get_or_insert_with(|| line(reason.as_ref()));
    }

    /// A doubt is told on the last failed case, and becomes a failed case if there is none.
    pub fn finish(mut self) -> Result<Vec<Case>, Error> {
        if let Some(doubt) = self.doubt.take() {
            match self.cases.iter_mut().rfind(|case| case.outcome == Outcome::Failed) {
                Some(case) => {
                    // It goes first, so that a long message cannot push it out.
                    let own = case.message.take().map(|own| format!("; {own}")).unwrap_or_default();
                    case.message = Some(line(&(doubt + &own)));
                }
                None => self.push(Case {
                    suite: String::new(),
                    name: UNFINISHED.to_owned(),
                    outcome: Outcome::Failed,
                    message: Some(doubt),
                    seconds: None,
                })?,
            }
        }
        number_repeats(&mut self.cases);
        if self.cases.is_empty() { Err(Error::NoTests) } else { Ok(self.cases) }
    }
}

/// The path of the suite `inner` inside `outer`, either of which may be nameless.
pub(super) fn nest(outer: &str, inner: &str) -> String {
    let separator = if outer.is_empty() || inner.trim().is_empty() { "" } else { " > " };
    label(&format!("{outer}{separator}{inner}"))
}

/// Adds `more` to a message, unless it already holds more than will be kept.
pub(super) fn extend(message: &mut String, more: &str) {
    const ENOUGH_BYTES: usize = 16 * MAX_EXCERPT_CHARS;
    let more = if message.is_empty() { more.trim_start() } else { more };
    message.push_str(&more[..more.floor_char_boundary(ENOUGH_BYTES.saturating_sub(message.len()))]);
}

/// Without the codes that move a cursor or make a link. A name keeps those, since it is its test's
/// identity from round to round.
fn message(text: &str) -> String {
    line(
        &regex!(r"\x1b\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)").replace_all(text, ""),
    )
}

fn line(text: &str) -> String {
    if text.is_ascii() {
        return excerpt(&uncoloured(text));
    }
    excerpt(&uncoloured(text).nfc().collect::<String>()).chars().map(printable).collect()
}

/// A name as one line. One that is cut ends in a digest of the whole, so that it means the same
/// test in every report.
pub(super) fn label(name: &str) -> String {
    let line = line(name);
    let was_cut = line.ends_with('…') && line.chars().count() == MAX_EXCERPT_CHARS;
    if !was_cut {
        return line;
    }
    let start: String = line.chars().take(MAX_EXCERPT_CHARS - DIGEST_CHARS - 1).collect();
    format!("{start}…{}", &Digest::of(name.as_bytes()).to_string()[..DIGEST_CHARS])
}

/// The second `name` in a suite becomes `name (2)`. A retry cannot be told from a namesake, so
/// neither may replace the case before it.
fn number_repeats(cases: &mut [Case]) {
    let key = |suite: &str, name: &str| Digest::of(format!("{suite}\n{name}").as_bytes());
    let written: HashSet<Digest> = cases.iter().map(|case| key(&case.suite, &case.name)).collect();
    let mut last_numbers = HashMap::new();
    for case in cases {
        let number = last_numbers.entry(key(&case.suite, &case.name)).or_insert(0_usize);
        *number += 1;
        while *number > 1 {
            let name = label(&format!("{} ({number})", case.name));
            if !written.contains(&key(&case.suite, &name)) {
                case.name = name;
                break;
            }
            *number += 1;
        }
    }
}
