//! Result tables, read from CSV the way people and spreadsheets save it.
//!
//! Whatever has one meaning is accepted. Whatever has two, or none, refuses the table with its
//! line, since a misread row would sit in a baseline unnoticed.

mod cell;
mod date;
mod header;
mod rows;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

use chrono::{DateTime, Utc};
use muster_protocol::{Outcome, prose::list};

use crate::encoding;

/// A larger table is refused.
pub const MAX_TABLE_BYTES: u64 = 32 << 20;

/// A table with more rows is refused. Empty ones do not count.
const MAX_ROWS: usize = 250_000;

/// The header must be among this many first lines.
const MAX_HEADER_LINE: usize = 50;

/// A longer round, commit, host or scenario is refused.
pub const MAX_NAME_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub line: u64,
    /// A plain number, if the table gives a number in any spelling, or else its label.
    pub round: String,
    /// In lower case if it is a hash, which may be abbreviated.
    pub commit: String,
    pub host: String,
    pub scenario: String,
    pub outcome: Outcome,
    pub started_at: Option<DateTime<Utc>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the table could not be read: {0}")]
    Io(#[from] io::Error),
    #[error(
        "the table has no column for {}; within its first {MAX_HEADER_LINE} lines it needs a \
         header with round, commit, host, scenario and outcome",
        list(.0)
    )]
    MissingColumns(Vec<&'static str>),
    #[error("line {line}: the header has two columns named {column}; rename or remove one")]
    RepeatedColumn { line: u64, column: &'static str },
    #[error(
        "line {line}: the row {row:?} has {cells} where the header has {columns}; give it one \
         cell for each column, with quotes around any that holds the separator, or remove it"
    )]
    Width { line: u64, row: String, cells: String, columns: usize },
    #[error("line {line}: a quote is not closed, so the rows below read as one cell; close it")]
    OpenQuote { line: u64 },
    #[error("line {line}: the {column} {value:?} {fault}")]
    Cell { line: u64, column: &'static str, value: String, fault: Fault },
    #[error("the table has a header but no results; export it again with its rows")]
    NoRows,
    #[error("the table is larger than the limit of {} MiB; split it", MAX_TABLE_BYTES >> 20)]
    TooLarge,
    #[error("the table has more than the limit of {MAX_ROWS} rows; split it")]
    TooManyRows,
}

/// What is wrong with one cell, and what to do about it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("is empty; fill it in on every row, or remove the row")]
    Empty,
    #[error("stands for a missing value; fill it in, or remove the row")]
    Placeholder,
    #[error("is longer than the limit of {MAX_NAME_CHARS} characters; shorten it")]
    TooLong,
    #[error("is in neither UTF-8 nor Windows-1252; save the table as CSV UTF-8")]
    Encoding,
    #[error("is spelled {other:?} on line {line}; spell them alike, or more clearly apart")]
    Respelled { other: String, line: u64 },
    #[error("could be more than one number; write it in plain digits")]
    AmbiguousNumber,
    #[error(
        "is a number that a spreadsheet made of the hash; format the column as text and enter \
         the hashes again"
    )]
    HashAsNumber,
    #[error("is more than one word; give the hash alone")]
    NotACommit,
    #[error("is not a known word; write passed, failed, blocked, error, skipped or cancelled")]
    UnknownOutcome,
    #[error("is not a date that Muster reads; write it like 2026-02-01T09:30:00Z")]
    UnknownDate,
    #[error(
        "could be more than one date, and the rest of its column does not settle which; write \
         the column like 2026-02-01"
    )]
    AmbiguousDate,
    #[error(
        "has its day and month in another order than line {line}; write the column like 2026-02-01"
    )]
    MixedDates { line: u64 },
}

/// Whether a file that starts this way is meant to be a result table, sound or not.
pub fn sniff(start: &[u8]) -> bool {
    plain_text(start).is_ok_and(|text| header::find(&text).is_likely)
}

/// Reads an uncompressed table: all of its results, or none.
pub fn read(plain: impl Read) -> Result<Vec<Row>, Error> {
    let mut raw = Vec::new();
    if plain.take(MAX_TABLE_BYTES + 1).read_to_end(&mut raw)? as u64 > MAX_TABLE_BYTES {
        return Err(Error::TooLarge);
    }
    let text = plain_text(&raw)?;
    drop(raw);
    let lines = text.split(|byte| *byte == b'\n');
    if lines.filter(|line| line.iter().any(u8::is_ascii_alphanumeric)).count() > MAX_ROWS {
        return Err(Error::TooManyRows);
    }
    rows::read(&text, &header::find(&text))
}

/// The table with ASCII as ASCII, and every line end as `\n`.
fn plain_text(raw: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = encoding::transcoded(raw)?;
    let mut after_return = false;
    text.retain_mut(|byte| {
        let is_second_half = after_return && *byte == b'\n';
        after_return = *byte == b'\r';
        if after_return {
            *byte = b'\n';
        }
        !is_second_half
    });
    Ok(text)
}
