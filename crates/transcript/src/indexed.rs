//! A session with what it takes to search and to date it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use regex::bytes::regex;

use crate::{Session, excerpt::one_line};

/// Of a longer failure, the end is kept, since build and test errors come last.
const MAX_FAILURE_BYTES: usize = 1 << 20;
/// Once a session's failures add up to this, the rest keep only [`SHORT_FAILURE_BYTES`] each.
const FULL_FAILURES_BYTES: usize = 16 << 20;
const SHORT_FAILURE_BYTES: usize = 256;

pub struct IndexedSession {
    pub session: Session,
    /// The first time that the log gives.
    pub started_at: Option<DateTime<Utc>>,
    pub long_failures: LongFailures,
}

/// The failures that their excerpts cut short, each on one line.
#[derive(Default)]
pub struct LongFailures {
    texts: BTreeMap<(usize, Option<usize>), String>,
    spent: usize,
}

impl LongFailures {
    /// Each with the index of its turn, and of its call unless it is the model server's.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Option<usize>, &str)> {
        self.texts.iter().map(|(&(turn, call), text)| (turn, call, &**text))
    }

    pub(crate) fn note(&mut self, turn: usize, call: Option<usize>, failure: &str, excerpt: &str) {
        if !excerpt.ends_with('…') {
            return self.forget(turn, call);
        }
        let is_full = self.spent > FULL_FAILURES_BYTES;
        let room = if is_full { SHORT_FAILURE_BYTES } else { MAX_FAILURE_BYTES };
        let end = &failure[failure.ceil_char_boundary(failure.len().saturating_sub(room))..];
        self.spent += end.len();
        self.texts.insert((turn, call), one_line(end));
    }

    pub(crate) fn forget(&mut self, turn: usize, call: Option<usize>) {
        self.texts.remove(&(turn, call));
    }
}

/// Every format calls it `timestamp`. In a text, these quotes would be escaped.
pub(crate) fn first_time(start: &[u8]) -> Option<DateTime<Utc>> {
    let found = regex!(r#""timestamp"\s*:\s*"([0-9T:.+Z-]{20,40})""#).captures(start)?;
    str::from_utf8(&found[1]).ok()?.parse().ok()
}
