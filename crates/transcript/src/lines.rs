//! Splits a log into lines within fixed limits, and salvages what it can from damaged ones.

use std::{
    borrow::Cow,
    io::{BufRead, BufReader, Read},
};

use crate::ReadError;

/// A longer line is skipped as damaged.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// A longer log is refused.
pub const MAX_LOG_BYTES: u64 = 512 << 20;

const BUFFER_BYTES: usize = 64 << 10;

pub(crate) enum Line {
    Sound,
    Damaged,
}

/// Hands each line that is not blank to `parse`, and returns how many were damaged.
pub(crate) fn for_each(
    log: impl Read,
    mut parse: impl FnMut(&str) -> Result<Line, ReadError>,
) -> Result<usize, ReadError> {
    let mut log = BufReader::with_capacity(BUFFER_BYTES, log.take(MAX_LOG_BYTES + 1));
    let mut bytes = Vec::new();
    let mut damaged_lines = 0;

    while log.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? > 0 {
        let line = if bytes.len() > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            log.skip_until(b'\n')?;
            Line::Damaged
        } else {
            salvage(&bytes, &mut parse)?
        };
        damaged_lines += usize::from(matches!(line, Line::Damaged));
        bytes.clear();
    }

    if log.get_ref().limit() == 0 { Err(ReadError::TooLarge) } else { Ok(damaged_lines) }
}

fn salvage(
    bytes: &[u8],
    parse: &mut impl FnMut(&str) -> Result<Line, ReadError>,
) -> Result<Line, ReadError> {
    // The strict check is several times faster, and nearly every line passes it.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let mut damaged = matches!(text, Cow::Owned(_));

    // A crash can leave zeros where line ends were, with a whole entry on either side.
    for (index, piece) in text.split('\0').enumerate() {
        damaged |= index > 0;
        let piece = piece.trim_start_matches('\u{feff}').trim_ascii();
        if !piece.is_empty() {
            damaged |= matches!(parse(piece)?, Line::Damaged);
        }
    }
    Ok(if damaged { Line::Damaged } else { Line::Sound })
}
