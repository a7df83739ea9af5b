//! Turns the records below a header into rows, checking each against the rest of its table.

use std::collections::HashMap;

use csv::ByteRecord;
use muster_protocol::prose::count;

use super::{
    Error, Fault, Row, cell,
    date::{DateOrder, Readings},
    header::{self, Column, Header, Start},
};
use crate::{encoding::decode, excerpt::excerpt};

/// Further cells are not looked at. No spreadsheet has more columns.
const MAX_CELLS: usize = 16_384;

pub(super) fn read(text: &[u8], start: &Start) -> Result<Vec<Row>, Error> {
    let text = &text[start.offset..];
    let mut records = header::reader(text, start.separator).into_byte_records().flatten();
    let header = Header::parse(&records.next().unwrap_or_default(), start.lines_above + 1)?;

    let mut table = Table { header, separator: start.separator, ..Table::default() };
    for raw in records {
        // The position of a record is that of the blank lines before it.
        let line = raw.position().map_or(0, |position| {
            let rest = text.get(position.byte() as usize..).unwrap_or_default();
            position.line() + rest.iter().take_while(|byte| **byte == b'\n').count() as u64
        });
        let cells = raw.iter().take(MAX_CELLS).map(|cell| cell::clean(&decode(cell))).collect();
        table.add(&Record { line: start.lines_above + line, cells, raw })?;
    }
    table.finish()
}

struct Record {
    line: u64,
    raw: ByteRecord,
    cells: Vec<String>,
}

impl Record {
    /// Whether it is empty, or the fence around a table that was copied from Markdown.
    fn is_blank(&self) -> bool {
        let is_fence = self.raw.len() == 1 && self.raw.as_slice().starts_with(b"```");
        is_fence || self.cells.iter().all(String::is_empty)
    }

    /// Whether it starts another table that was pasted below.
    fn is_header(&self) -> bool {
        let has = |title| self.cells.iter().any(|cell| cell::fold(cell).contains(title));
        has("outcome") && has("scenario") && Header::is_in(&self.raw)
    }
}

#[derive(Default)]
struct Table {
    header: Header,
    separator: u8,
    rows: Vec<Row>,
    /// Each date with the index of its row, until the whole column has shown its order.
    dates: Vec<(usize, String, Readings)>,
    order: DateOrder,
    /// Each host and scenario as it was first spelled, and on which line.
    spellings: HashMap<(Column, String), (String, u64)>,
}

impl Table {
    fn add(&mut self, record: &Record) -> Result<(), Error> {
        let line = record.line;
        self.check_quotes(record)?;
        if record.is_blank() || self.is_totals(record) {
            return Ok(());
        }
        if record.is_header() {
            self.header = Header::parse(&record.raw, line)?;
            return Ok(());
        }
        self.check_width(record)?;

        let row = Row {
            line,
            round: self.cell(record, Column::Round, cell::round)?,
            commit: self.cell(record, Column::Commit, cell::commit)?,
            host: self.name(record, Column::Host)?,
            scenario: self.name(record, Column::Scenario)?,
            outcome: self.cell(record, Column::Outcome, cell::outcome)?,
            started_at: None,
        };
        let date = self.text(record, Column::StartedAt);
        // A row of hashes is a date that its column was too narrow to show.
        if !date.is_empty() && (date.starts_with('#') || !cell::is_placeholder(date)) {
            let refuse = |fault| refusal(line, Column::StartedAt, date, fault);
            let readings = Readings::parse(date).map_err(refuse)?;
            self.order.learn(readings, line).map_err(refuse)?;
            self.dates.push((self.rows.len(), date.to_owned(), readings));
        }
        self.rows.push(row);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Row>, Error> {
        for (index, date, readings) in self.dates {
            let row = &mut self.rows[index];
            let refuse = |fault| refusal(row.line, Column::StartedAt, &date, fault);
            row.started_at = Some(self.order.settle(readings).map_err(refuse)?);
        }
        if self.rows.is_empty() { Err(Error::NoRows) } else { Ok(self.rows) }
    }

    /// A row that names a host and a scenario is a result, whatever else it says.
    fn is_totals(&self, record: &Record) -> bool {
        let is_named = |column| !self.text(record, column).is_empty();
        cell::are_totals(&record.cells) && !(is_named(Column::Host) && is_named(Column::Scenario))
    }

    /// A cell may hold several lines, but not lines that are results themselves.
    fn check_quotes(&self, record: &Record) -> Result<(), Error> {
        let is_result = |line: &[u8]| {
            let cells = || line.split(|byte| *byte == self.separator);
            let outcome = self.header.position(Column::Outcome).and_then(|at| cells().nth(at));
            cells().count() >= self.header.least_cells
                && outcome.is_some_and(|word| cell::outcome(&cell::clean(&decode(word))).is_ok())
        };
        let mut inner_lines =
            record.raw.iter().flat_map(|cell| cell.split(|byte| *byte == b'\n').skip(1));
        if inner_lines.any(is_result) {
            Err(Error::OpenQuote { line: record.line })
        } else {
            Ok(())
        }
    }

    /// With a cell too few or too many, the others may have slipped into the wrong columns.
    fn check_width(&self, record: &Record) -> Result<(), Error> {
        let overflows = record.cells.iter().skip(self.header.width()).any(|cell| !cell.is_empty());
        if record.cells.len() < self.header.least_cells || overflows {
            return Err(Error::Width {
                line: record.line,
                row: excerpt(&record.cells.join(&char::from(self.separator).to_string())),
                cells: count(record.raw.len(), "cell"),
                columns: self.header.least_cells,
            });
        }
        Ok(())
    }

    fn text<'a>(&self, record: &'a Record, column: Column) -> &'a str {
        self.header.position(column).and_then(|at| record.cells.get(at)).map_or("", String::as_str)
    }

    fn cell<T>(
        &self,
        record: &Record,
        column: Column,
        parse: fn(&str) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let text = self.text(record, column);
        let raw = self.header.position(column).and_then(|at| record.raw.get(at));
        let value =
            if raw.is_none_or(cell::is_legible) { parse(text) } else { Err(Fault::Encoding) };
        value.map_err(|fault| refusal(record.line, column, text, fault))
    }

    /// `Laptop` beside `laptop` would quietly split one history in two.
    fn name(&mut self, record: &Record, column: Column) -> Result<String, Error> {
        let name = self.cell(record, column, cell::name)?;
        let key = (column, cell::fold(name.trim_end_matches('.')));
        let (first, line) =
            self.spellings.entry(key).or_insert_with(|| (name.clone(), record.line));
        if *first != name {
            let fault = Fault::Respelled { other: first.clone(), line: *line };
            return Err(refusal(record.line, column, &name, fault));
        }
        Ok(name)
    }
}

fn refusal(line: u64, column: Column, value: &str, fault: Fault) -> Error {
    Error::Cell { line, column: column.as_str(), value: excerpt(value), fault }
}
