//! Replaces the matches of one pattern in a text of any length, a window at a time.

use std::{
    iter,
    ops::Range,
    sync::{Arc, OnceLock},
};

use regex::bytes::{Regex, RegexBuilder};

use super::wide::{self, Narrowed};

/// How far a window moves. Windows depend on the text alone, and not on how it arrives.
pub const STRIDE: usize = 256 << 10;

/// A pattern, compiled at its first use. If a match has a group, only that group is secret.
pub struct Finder {
    pattern: String,
    /// The longest match that must be found whole.
    reach: usize,
    regex: OnceLock<Regex>,
}

impl Finder {
    pub fn new(pattern: String, reach: usize) -> Self {
        // In UTF-16 it is twice as long.
        Self { pattern, reach: 2 * reach, regex: OnceLock::new() }
    }

    pub fn first_start(&self, text: &[u8]) -> Option<usize> {
        Some(self.find(text, 0)?.0.start)
    }

    /// In order, each match at or after `from` as where it starts, and the secret in it.
    fn secrets(&self, text: &[u8], from: usize) -> Vec<(usize, Range<usize>)> {
        let all = |text, from| {
            iter::successors(self.find(text, from), move |(_, secret)| self.find(text, secret.end))
        };
        let mut secrets = Vec::from_iter(all(text, from).map(|(whole, it)| (whole.start, it)));
        if let Some(narrowed) = &Narrowed::of(text) {
            let found = all(&narrowed.text, narrowed.narrow(from));
            secrets
                .extend(found.map(|(whole, it)| (narrowed.widen(whole).start, narrowed.widen(it))));
            // Stably, so that a secret that only stands beside a zero is replaced as it is.
            secrets.sort_by_key(|(_, secret)| secret.start);
        }
        secrets
    }

    /// The first match at or after `from`, and the secret in it.
    fn find(&self, text: &[u8], from: usize) -> Option<(Range<usize>, Range<usize>)> {
        let regex = self.regex.get_or_init(|| {
            let regex =
                RegexBuilder::new(&self.pattern).unicode(false).size_limit(usize::MAX).build();
            regex.expect("patterns are fixed, or made of escaped text")
        });
        let found = regex.captures_at(text, from)?;
        let mut secret = found.iter().flatten().last()?.range();
        // The first letter may be the second half of an escape, which must keep it.
        if let [.., b'\\', b'b' | b'f' | b'n' | b'r' | b't' | b'/'] = text[..=secret.start] {
            secret.start += 1;
        }
        Some((found.get_match().range(), secret))
    }
}

pub struct Pass {
    finder: Arc<Finder>,
    held: Vec<u8>,
    /// Where in `held` the bytes begin that have not been given out.
    next: usize,
}

impl Pass {
    pub fn new(finder: Arc<Finder>) -> Self {
        Self { finder, held: Vec::new(), next: 0 }
    }

    pub fn push(&mut self, text: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(text);
        let (window, mut redacted) = (STRIDE + self.finder.reach, Vec::new());
        while self.held.len() - self.next >= window {
            self.scan(self.next + STRIDE, self.next + window, &mut redacted);
        }
        // One character stays, because a match depends on what it follows.
        let done = self.next.saturating_sub(2);
        self.held.drain(..done);
        self.next -= done;
        redacted
    }

    pub fn finish(mut self, text: &[u8]) -> Vec<u8> {
        let mut redacted = self.push(text);
        self.scan(self.held.len(), self.held.len(), &mut redacted);
        redacted
    }

    /// Gives out what begins before `until`, and looks as far as `horizon` to see it end.
    fn scan(&mut self, until: usize, horizon: usize, redacted: &mut Vec<u8>) {
        let text = &self.held[..horizon];
        if self.next >= until {
            return;
        }
        for (start, secret) in self.finder.secrets(text, self.next) {
            if start < until && secret.start >= self.next {
                redacted.extend_from_slice(&text[self.next..secret.start]);
                redacted.extend(wide::replacement(&text[secret.clone()]));
                self.next = secret.end;
            }
        }
        redacted.extend_from_slice(&text[self.next.min(until)..until]);
        self.next = self.next.max(until);
    }
}
