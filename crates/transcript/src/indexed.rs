//! A session with what it takes to search and to date it.

use std::{
    collections::BTreeMap,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use chrono::{DateTime, Utc};
use regex::bytes::regex;
use tempfile::SpooledTempFile;

use crate::{Session, excerpt::one_line};

/// Of a longer failure, the end is kept, since build and test errors come last.
const MAX_FAILURE_BYTES: usize = 1 << 20;
/// Once a session's failures add up to this, the rest keep only [`SHORT_FAILURE_BYTES`] each.
const FULL_FAILURES_BYTES: usize = 16 << 20;
const SHORT_FAILURE_BYTES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;

pub struct IndexedSession {
    pub session: Session,
    /// The first time that the log gives.
    pub started_at: Option<DateTime<Utc>>,
    pub long_failures: LongFailures,
}

/// A failure that its excerpt cuts short, on one line.
pub struct LongFailure {
    /// The index of its turn.
    pub turn: usize,
    /// The index of its call, unless it is the model server's.
    pub call: Option<usize>,
    pub text: String,
}

/// They can outweigh all else that is kept of a session, so past one batch they wait on disk.
pub struct LongFailures {
    texts: SpooledTempFile,
    spans: BTreeMap<(usize, Option<usize>), Range<usize>>,
    written: usize,
}

impl Default for LongFailures {
    fn default() -> Self {
        Self { texts: SpooledTempFile::new(BATCH_BYTES), spans: BTreeMap::new(), written: 0 }
    }
}

impl LongFailures {
    /// Removes the first ones, as many as are light to hold. None once all are taken.
    pub fn take_batch(&mut self) -> io::Result<Option<Vec<LongFailure>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(((turn, call), span)) = self.spans.pop_first()
        {
            let mut text = vec![0; span.len()];
            self.texts.seek(SeekFrom::Start(span.start as u64))?;
            self.texts.read_exact(&mut text)?;
            let text = String::from_utf8(text).map_err(io::Error::other)?;
            bytes += text.len();
            batch.push(LongFailure { turn, call, text });
        }
        Ok((!batch.is_empty()).then_some(batch))
    }

    pub(crate) fn note(
        &mut self,
        turn: usize,
        call: Option<usize>,
        failure: &str,
        excerpt: &str,
    ) -> io::Result<()> {
        if !excerpt.ends_with('…') {
            self.forget(turn, call);
            return Ok(());
        }
        let start = self.written;
        let room =
            if start > FULL_FAILURES_BYTES { SHORT_FAILURE_BYTES } else { MAX_FAILURE_BYTES };
        let end = &failure[failure.ceil_char_boundary(failure.len().saturating_sub(room))..];
        let text = one_line(end);
        self.written += text.len();
        self.spans.insert((turn, call), start..self.written);
        self.texts.write_all(text.as_bytes())
    }

    pub(crate) fn forget(&mut self, turn: usize, call: Option<usize>) {
        self.spans.remove(&(turn, call));
    }
}

/// Every format calls it `timestamp`. In a text, these quotes would be escaped.
pub(crate) fn first_time(start: &[u8]) -> Option<DateTime<Utc>> {
    let found = regex!(r#""timestamp"\s*:\s*"([0-9T:.+Z-]{20,40})""#).captures(start)?;
    str::from_utf8(&found[1]).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    #[test]
    fn heavy_failures_wait_on_disk_and_come_back_whole_in_light_batches() {
        let text = |call: usize| format!("{call} {}", "é".repeat(BATCH_BYTES / 4));
        let mut failures = LongFailures::default();
        // Results need not come in the order of their calls.
        for call in [3, 0, 4, 1, 5, 2] {
            failures.note(0, Some(call), &text(call), "…").unwrap();
        }
        failures.forget(0, Some(4));
        assert!(failures.texts.is_rolled());

        let batches = Vec::from_iter(iter::from_fn(|| failures.take_batch().unwrap()));
        let calls = batches.iter().map(|batch| Vec::from_iter(batch.iter().flat_map(|it| it.call)));
        assert_eq!(Vec::from_iter(calls), [&[0, 1][..], &[2, 3], &[5]]);
        assert!(batches.iter().flatten().all(|it| it.text == text(it.call.unwrap())));
    }
}
