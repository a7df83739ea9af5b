//! Finds a table's header and separator, and which column is which.

use std::cmp::Reverse;

use csv::ByteRecord;
use muster_protocol::words;

use super::{Error, MAX_HEADER_LINE, cell};
use crate::encoding::decode;

const SEPARATORS: [u8; 3] = *b",;\t";

/// A longer line is not looked at as a header.
const MAX_HEADER_BYTES: usize = 64 << 10;

words! {
    Column {
        Round = "round",
        Commit = "commit",
        Host = "host",
        Scenario = "scenario",
        Outcome = "outcome",
        StartedAt = "started_at",
    }
}

impl Column {
    const REQUIRED: [Self; 5] =
        [Self::Round, Self::Commit, Self::Host, Self::Scenario, Self::Outcome];

    fn titled(title: &[u8]) -> Option<Self> {
        let mut title = cell::fold(&cell::clean(&decode(title)));
        title.retain(|c| !" _-.:#*()\"".contains(c));
        match title.as_str() {
            "startedat" | "startedatutc" | "started" => Some(Self::StartedAt),
            title => Self::REQUIRED.into_iter().find(|column| column.as_str() == title),
        }
    }
}

/// The line that is most like a header.
#[derive(Default)]
pub(super) struct Start {
    pub offset: usize,
    pub lines_above: u64,
    pub separator: u8,
    /// Whether it is enough like one to say that the file is a result table.
    pub is_likely: bool,
}

pub(super) fn find(text: &[u8]) -> Start {
    let lines: Vec<&[u8]> =
        text.split_inclusive(|byte| *byte == b'\n').take(MAX_HEADER_LINE + 1).collect();
    let stated = lines.first().and_then(|line| stated_separator(line));

    let mut candidates = Vec::new();
    let mut offset = 0;
    for (above, line) in lines.iter().enumerate().take(MAX_HEADER_LINE) {
        let below = lines[above + 1..].iter().find(|line| !line.trim_ascii().is_empty());
        let separators = stated.into_iter().chain(SEPARATORS);
        for separator in separators.filter(|separator| may_be_header(line, *separator)) {
            let titles = cells(line, separator);
            let columns = titled(&titles);
            let named = Column::REQUIRED.len() - missing(&columns).len();
            // An inventory can have rounds, commits and hosts too.
            let has_results = columns
                .iter()
                .any(|column| matches!(column, Some(Column::Scenario | Column::Outcome)));
            // A sentence can list some of these words too, but has no rows below it.
            let has_rows = || below.is_none_or(|row| cells(row, separator).len() == titles.len());
            let is_likely = named == Column::REQUIRED.len()
                || (named > Column::REQUIRED.len() / 2 && has_results && has_rows());
            let start = Start { offset, lines_above: above as u64, separator, is_likely };
            candidates.push((named, start));
        }
        offset += line.len();
    }
    let best = candidates.into_iter().min_by_key(|(named, _)| Reverse(*named));
    best.map(|(_, start)| start).unwrap_or_default()
}

/// Spares most lines of most files the cost of a CSV reader.
fn may_be_header(line: &[u8], separator: u8) -> bool {
    line.len() <= MAX_HEADER_BYTES && line.contains(&separator) && {
        let line = cell::fold(&decode(line));
        Column::REQUIRED.iter().any(|column| line.contains(column.as_str()))
    }
}

/// Excel's way to name the separator: a first line such as `sep=|`.
fn stated_separator(line: &[u8]) -> Option<u8> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let (key, rest) = line.split_at_checked("sep=".len())?;
    rest.first().copied().filter(|_| key.eq_ignore_ascii_case(b"sep="))
}

pub(super) fn reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn cells(line: &[u8], separator: u8) -> ByteRecord {
    reader(line, separator).into_byte_records().flatten().next().unwrap_or_default()
}

fn titled(titles: &ByteRecord) -> Vec<Option<Column>> {
    titles.iter().map(Column::titled).collect()
}

fn missing(columns: &[Option<Column>]) -> Vec<&'static str> {
    let missing = Column::REQUIRED.into_iter().filter(|column| !columns.contains(&Some(*column)));
    missing.map(Column::as_str).collect()
}

#[derive(Default)]
pub(super) struct Header {
    columns: Vec<Option<Column>>,
    /// How many cells a row needs: trailing columns with no title do not count.
    pub least_cells: usize,
}

impl Header {
    pub fn parse(titles: &ByteRecord, line: u64) -> Result<Self, Error> {
        let columns = titled(titles);
        let missing = missing(&columns);
        if !missing.is_empty() {
            return Err(Error::MissingColumns(missing));
        }
        let mut seen = Vec::new();
        for column in columns.iter().flatten() {
            if seen.contains(&column) {
                return Err(Error::RepeatedColumn { line, column: column.as_str() });
            }
            seen.push(column);
        }
        let untitled =
            titles.iter().rev().take_while(|title| title.trim_ascii().is_empty()).count();
        Ok(Self { least_cells: columns.len() - untitled, columns })
    }

    pub fn is_in(record: &ByteRecord) -> bool {
        missing(&titled(record)).is_empty()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|titled| *titled == Some(column))
    }
}
