//! Lets the patterns see a text as a person would: through UTF-16, wherever it begins and whichever
//! its byte order, and through a terminal's codes.

use std::ops::Range;

use regex::bytes::regex;

use super::REDACTED;

/// A text without the zeros that a wide encoding puts between ASCII characters, and without colours.
pub struct Narrowed {
    pub text: Vec<u8>,
    /// Where each of its bytes was.
    places: Vec<usize>,
}

impl Narrowed {
    /// `None` for a text with neither, which is nearly every one.
    pub fn of(wide: &[u8]) -> Option<Self> {
        let unseen = regex!(r"(?-u)\x00+|(?:\x1b|\\u001[bB])\[[0-9;:]*[mK]");
        let (mut places, mut next) = (Vec::new(), 0);
        // More zeros than UTF-32 has are a gap.
        for found in unseen.find_iter(wide).filter(|it| !it.as_bytes().starts_with(&[0; 4])) {
            places.extend(next..found.start());
            next = found.end();
        }
        (next > 0).then(|| {
            places.extend(next..wide.len());
            Self { text: places.iter().map(|&at| wide[at]).collect(), places }
        })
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
