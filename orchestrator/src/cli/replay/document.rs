//! The JSON of a replay, put together on disk so that any number of sessions fits.

use std::io::{self, BufWriter, Seek, Write};

use muster_replay::{Replayed, Unreplayed};
use serde::Serialize;
use tempfile::SpooledTempFile;

use super::Totals;

const IN_MEMORY_BYTES: usize = 1 << 20;

/// Each list has an item to a line.
pub(super) struct Document {
    sessions: SpooledTempFile,
    differences: SpooledTempFile,
    errors: SpooledTempFile,
}

impl Document {
    pub fn new() -> Self {
        let list = || SpooledTempFile::new(IN_MEMORY_BYTES);
        Self { sessions: list(), differences: list(), errors: list() }
    }

    pub fn add(&mut self, session: &Result<Replayed, Unreplayed>) -> io::Result<()> {
        match session {
            Ok(Replayed { session, difference }) => {
                append(&mut self.sessions, session)?;
                difference.iter().try_for_each(|it| append(&mut self.differences, it))
            }
            Err(error) => append(&mut self.errors, error),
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
            list.rewind()?;
            let bytes = io::copy(&mut list, &mut out)?;
            writeln!(out, "{}],", if bytes == 0 { "" } else { "\n  " })?;
        }
        writeln!(out, "  \"failures\": {}\n}}", serde_json::to_string(&totals.failures)?)?;
        out.flush()
    }
}

fn append(list: &mut SpooledTempFile, item: &impl Serialize) -> io::Result<()> {
    let comma = if list.stream_position()? == 0 { "" } else { "," };
    write!(list, "{comma}\n    {}", serde_json::to_string(item)?)
}
