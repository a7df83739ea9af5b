//! The JSON of a replay, put together on disk so that any number of sessions fits.

use std::io::{self, BufWriter, Seek, Write};

use muster_replay::{Replayed, Unreplayed};
use serde::Serialize;
use tempfile::SpooledTempFile;

use super::Totals;

const IN_MEMORY_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Document {
    sessions: List,
    differences: List,
    errors: List,
}

/// An item to a line.
struct List {
    items: SpooledTempFile,
    is_empty: bool,
}

impl Document {
    pub fn add(&mut self, session: &Result<Replayed, Unreplayed>) -> io::Result<()> {
        match session {
            Ok(Replayed { session, difference }) => {
                self.sessions.add(session)?;
                difference.iter().try_for_each(|difference| self.differences.add(difference))
            }
            Err(error) => self.errors.add(error),
        }
    }

    pub fn write(self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        let Self { sessions, differences, errors } = self;
        let mut out = BufWriter::new(out);
        writeln!(out, "{{")?;
        for (name, mut list) in
            [("sessions", sessions), ("differences", differences), ("errors", errors)]
        {
            write!(out, "  \"{name}\": [")?;
            list.items.rewind()?;
            io::copy(&mut list.items, &mut out)?;
            writeln!(out, "{}],", if list.is_empty { "" } else { "\n  " })?;
        }
        writeln!(out, "  \"failures\": {}\n}}", serde_json::to_string(&totals.failures)?)?;
        out.flush()
    }
}

impl Default for List {
    fn default() -> Self {
        Self { items: SpooledTempFile::new(IN_MEMORY_BYTES), is_empty: true }
    }
}

impl List {
    fn add(&mut self, item: &impl Serialize) -> io::Result<()> {
        let comma = if self.is_empty { "" } else { "," };
        self.is_empty = false;
        write!(self.items, "{comma}\n    {}", serde_json::to_string(item)?)
    }
}
