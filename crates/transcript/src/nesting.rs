//! Follows JSON's brackets without parsing it, which also works on a text that is cut.

use crate::MAX_NESTING;

#[derive(Default)]
pub(crate) struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    /// Starts between two tokens, inside `depth` brackets.
    pub fn at(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn in_string(&self) -> bool {
        self.in_string
    }

    pub fn advance(&mut self, byte: u8) {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

pub(crate) fn is_too_deep(json: &[u8]) -> bool {
    let mut nesting = Nesting::default();
    // Few lines have that many brackets at all, and counting them is much faster.
    opening_brackets(json) > MAX_NESTING
        && json.iter().any(|&byte| {
            nesting.advance(byte);
            nesting.depth > MAX_NESTING
        })
}

fn opening_brackets(json: &[u8]) -> usize {
    // The count of a chunk fits in a byte, which lets the compiler sum many bytes at once.
    let count = |part: &[u8]| part.iter().map(|b| u8::from(matches!(b, b'{' | b'['))).sum::<u8>();
    json.chunks(224).map(|part| usize::from(count(part))).sum()
}

/// Where the object that ends `text` begins, whatever comes before it.
pub(crate) fn start_of_last_object(text: &str) -> Option<usize> {
    let bytes = text.strip_suffix('}')?.as_bytes();
    let is_escaped = |at| bytes[..at].iter().rev().take_while(|&&b| b == b'\\').count() % 2 == 1;
    let (mut depth, mut in_string) = (1_usize, false);

    (0..bytes.len()).rev().find(|&at| {
        match bytes[at] {
            b'"' if !is_escaped(at) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
