//! Lets the patterns see into UTF-16, wherever in a text it begins and whichever its byte order.

use std::ops::Range;

use super::REDACTED;

/// A text without the single zeros that UTF-16 puts between ASCII characters.
pub struct Narrowed {
    pub text: Vec<u8>,
    /// Where each of its bytes was.
    places: Vec<usize>,
}

impl Narrowed {
    /// `None` for a text with no zero, which is nearly every one.
    pub fn of(wide: &[u8]) -> Option<Self> {
        memchr::memchr(0, wide)?;
        let is_kept = |&at: &usize| wide[at] != 0 || wide.get(at + 1) == Some(&0);
        let places = Vec::from_iter((0..wide.len()).filter(is_kept));
        Some(Self { text: places.iter().map(|&at| wide[at]).collect(), places })
    }

    pub fn narrow(&self, place: usize) -> usize {
        self.places.partition_point(|&other| other < place)
    }

    /// The range must not be empty.
    pub fn widen(&self, range: Range<usize>) -> Range<usize> {
        self.places[range.start]..self.places[range.end - 1] + 1
    }
}

/// What stands in place of `secret`, and leaves the characters after it in step.
pub fn replacement(secret: &[u8]) -> Vec<u8> {
    let Some(first_zero) = memchr::memchr(0, secret) else { return REDACTED.into() };
    let mut wide = Vec::from_iter(REDACTED.bytes().flat_map(|byte| [0, byte]).skip(1));
    // The secret then starts or ends with a character that has no zero of its own.
    if secret.len().is_multiple_of(2) {
        wide.insert(if first_zero.is_multiple_of(2) { 0 } else { wide.len() }, 0);
    }
    wide
}

/// A pattern for the character as a [`Narrowed`] text has it, in either byte order.
pub fn spellings(c: char) -> String {
    let spell = |order: fn(u16) -> [u8; 2]| -> String {
        let bytes = Vec::from_iter(c.encode_utf16(&mut [0; 2]).iter().flat_map(|it| order(*it)));
        bytes.iter().filter(|byte| **byte != 0).map(|byte| format!(r"\x{byte:02x}")).collect()
    };
    format!("{}|{}", spell(u16::to_le_bytes), spell(u16::to_be_bytes))
}
