//! Hands a log's entries to a reader, saving what it can of damaged ones and counting them.

use std::mem;

use encoding_rs::UTF_8;

use crate::{MAX_LINE_BYTES, MAX_LINES, ReadError, nesting};

/// What a reader made of an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Line {
    Sound,
    /// Of a kind that the reader does not know. Agents add such kinds with most releases.
    Unknown,
    Damaged,
}

#[derive(Default)]
pub(crate) struct Damage {
    /// How many of the lines that have ended were damaged.
    pub lines: usize,
    /// The limit, if any, for which a line was left out.
    pub limit: Option<ReadError>,
    in_this_line: bool,
    entries: usize,
}

impl Damage {
    pub fn note(&mut self) {
        self.in_this_line = true;
    }

    pub fn end_line(&mut self) {
        self.lines += usize::from(mem::take(&mut self.in_this_line));
    }

    pub fn salvage(
        &mut self,
        entry: &[u8],
        parse: &mut impl FnMut(&str) -> Result<Line, ReadError>,
    ) -> Result<(), ReadError> {
        self.entries += 1;
        if self.entries > MAX_LINES {
            return Err(ReadError::TooManyLines);
        }
        if entry.len() > MAX_LINE_BYTES {
            self.leave_out(ReadError::LineTooLong);
            return Ok(());
        }
        if nesting::is_too_deep(entry) {
            self.leave_out(ReadError::TooDeep);
            return Ok(());
        }

        let (text, is_malformed) = UTF_8.decode_with_bom_removal(entry);
        if is_malformed {
            self.note();
        }
        let text = text.trim_ascii();
        if text.is_empty() || parse(text)? != Line::Damaged {
            return Ok(());
        }

        self.note();
        // An agent that starts again after a crash appends to the line that it left unfinished.
        if let Some(start @ 1..) = nesting::start_of_last_object(text) {
            parse(&text[..start])?;
            parse(&text[start..])?;
        }
        Ok(())
    }

    fn leave_out(&mut self, limit: ReadError) {
        self.note();
        self.limit = Some(limit);
    }
}
