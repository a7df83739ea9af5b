//! Cases from a table with a header.
//!
//! The `csv` crate forgives a stray quote, which here would silently join two cases, and does not
//! tell a quoted cell's spaces from those around a bare one.

use std::sync::Arc;

use muster_protocol::prose;
use muster_transcript::is_blank;

use super::row::{ID, Origin, Row, field_name, without_point};
use crate::model::config::{Mistake, source::Source};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// No spreadsheet has more.
const MAX_COLUMNS: usize = 16_384;

pub(super) fn rows(
    source: &Arc<Source>,
) -> Result<impl Iterator<Item = Result<Row, Mistake>>, Mistake> {
    let mut records = Records::new(source)?;
    let header = records.next().transpose()?.map(|(_, cells)| cells).unwrap_or_default();
    let names = Vec::from_iter(header.iter().map(|cell| field_name(cell)));
    // Tables that were joined end to end repeat their header.
    let below = records.filter(move |record| !matches!(record, Ok((_, cells)) if *cells == header));
    Ok(below.map(move |record| {
        let (origin, cells) = record?;
        let mut fields = Vec::new();
        for (index, cell) in cells.into_iter().enumerate() {
            match names.get(index).filter(|name| !name.is_empty()) {
                Some(name) if name == ID => {
                    fields.push((name.clone(), without_point(&cell).into()));
                }
                Some(name) => fields.push((name.clone(), cell)),
                // A data frame's first column numbers the rows, and has no name.
                None if cell.is_empty() || (index == 0 && cell.parse::<u64>().is_ok()) => {}
                None => return Err(nameless(index, &cell, &origin)),
            }
        }
        Ok(Row::new(fields, origin))
    }))
}

fn nameless(index: usize, cell: &str, origin: &Origin) -> Mistake {
    let (column, cell) = (index + 1, prose::excerpt(cell, 40));
    origin.mistake(
        format!("the header has no name for column {column}, in which this row has `{cell}`"),
        "put quotes around a cell that holds the separator, and have the header on the first line",
    )
}

/// The rows that are not empty.
struct Records<'a> {
    source: &'a Arc<Source>,
    rest: &'a str,
    separator: char,
}

impl<'a> Records<'a> {
    /// With the separator that the file declares as Excel does, or else the one in its header.
    fn new(source: &'a Arc<Source>) -> Result<Self, Mistake> {
        let with = |separator, rest| Self { source, rest, separator };
        let declared = SEPARATORS.into_iter().find_map(|separator| {
            Some(with(separator, source.text.strip_prefix(&format!("sep={separator}\n"))?))
        });
        if let Some(records) = declared {
            return Ok(records);
        }
        let mut splitting = SEPARATORS.into_iter().filter_map(|separator| {
            let (origin, header) = with(separator, &source.text).next()?.ok()?;
            // An empty row of another separator is no header.
            let has_name = header.iter().any(|cell| cell.contains(char::is_alphanumeric));
            (header.len() > 1 && has_name).then_some((separator, origin))
        });
        match (splitting.next(), splitting.next()) {
            (Some((one, _)), Some((other, header))) => Err(header.mistake(
                format!("either {one:?} or {other:?} could separate the columns of this header"),
                "put quotes around the names that hold one of them",
            )),
            (found, _) => Ok(with(found.map_or(',', |(separator, _)| separator), &source.text)),
        }
    }

    fn record(&mut self) -> Result<Vec<String>, (&'static str, &'static str)> {
        let mut cells = Vec::new();
        while cells.len() < MAX_COLUMNS {
            cells.push(self.cell().ok_or((
                "a quoted cell of this row is not closed where the cell ends",
                "put quotes around the whole cell, and write a quote inside it as \"\"",
            ))?);
            match self.rest.strip_prefix(self.separator) {
                Some(rest) => self.rest = rest,
                None => {
                    self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
                    return Ok(cells);
                }
            }
        }
        Err(("this row has more than 16,384 cells", "give each case a line of its own"))
    }

    /// Reads up to the next separator or line end.
    fn cell(&mut self) -> Option<String> {
        let ends = [self.separator, '\n'];
        let is_space = |c: char| is_blank(c) && !ends.contains(&c);
        let start = self.rest.trim_start_matches(is_space);
        let Some(mut rest) = start.strip_prefix('"') else {
            let (cell, rest) = start.split_at(start.find(ends).unwrap_or(start.len()));
            self.rest = rest;
            return Some(cell.trim_end_matches(is_space).to_owned());
        };
        let mut cell = String::new();
        loop {
            let (text, after) = rest.split_once('"')?;
            cell += text;
            let Some(after_pair) = after.strip_prefix('"') else {
                self.rest = after.trim_start_matches(is_space);
                return (self.rest.is_empty() || self.rest.starts_with(ends)).then_some(cell);
            };
            cell.push('"');
            rest = after_pair;
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Result<(Origin, Vec<String>), Mistake>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let start = self.source.text.len() - self.rest.len();
            let origin = Origin::File(Arc::clone(self.source), start);
            match self.record() {
                Ok(cells) if cells.iter().all(|cell| cell.trim().is_empty()) => {}
                Ok(cells) => return Some(Ok((origin, cells))),
                Err((message, remedy)) => {
                    self.rest = "";
                    return Some(Err(origin.mistake(message, remedy)));
                }
            }
        }
        None
    }
}
