//! A few of a log's texts at length, for showing a page of a session whatever its size.

use std::collections::HashMap;

/// Where a text stands: in which turn, and in which of its calls. Both are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Prompt(usize),
    /// What the model said after so many calls of its own, which leaves out its subagents'.
    Said(usize, usize),
    /// For a wrapped call, the inner tool's.
    Arguments(usize, usize),
    Output(usize, usize),
}

/// Unlike excerpts, these keep their lines and may hold any character.
#[derive(Debug, Default)]
pub struct Passages(HashMap<Part, String>);

impl Passages {
    /// A longer text is cut, and ends in `…`.
    pub const MAX_BYTES: usize = 8 << 10;

    pub(crate) fn wanting(parts: impl IntoIterator<Item = Part>) -> Self {
        Self(parts.into_iter().map(|part| (part, String::new())).collect())
    }

    /// Empty if it was not asked for, or the log does not have it.
    pub fn take(&mut self, part: Part) -> String {
        self.0.remove(&part).unwrap_or_default()
    }

    pub(crate) fn offer<T: AsRef<str>>(&mut self, part: Part, text: impl FnOnce() -> T) {
        let Some(kept) = self.0.get_mut(&part) else { return };
        if kept.len() > Self::MAX_BYTES {
            return;
        }
        let text = text();
        // The model may speak more than once in one place.
        if !kept.is_empty() {
            kept.push_str("\n\n");
        }
        let room = Self::MAX_BYTES.saturating_sub(kept.len());
        let (start, rest) = text.as_ref().split_at(text.as_ref().floor_char_boundary(room));
        kept.push_str(start);
        kept.extend((!rest.is_empty()).then_some('…'));
    }
}
