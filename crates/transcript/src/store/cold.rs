//! Reads the sessions that OpenClaw has moved to cold storage: zstd archives of a session's rows,
//! in the store itself or in a folder beside it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use super::{Result, Store, StoreError};
use crate::{MAX_LOG_BYTES, decompress, json::Json};

pub(super) const ARCHIVES: &str = "session_transcript_cold_archives";
/// The parts of a session that is too large for one archive.
const CHUNKS: &str = "session_transcript_cold_archive_chunks";

/// Its name, and its content unless that is a file.
type Archive = (String, Option<Vec<u8>>);

impl Store {
    /// Hands the session's archived entries to `write`, in order.
    pub(super) fn for_each_cold(
        &self,
        session_id: &str,
        write: &mut impl FnMut(Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut archives = self.archives(CHUNKS, "chunk_index", session_id)?;
        if archives.is_empty() {
            archives = self.archives(ARCHIVES, "session_id", session_id)?;
        }
        for (name, content) in archives {
            let unreadable = || StoreError::Cold(format!("{name:?}"));
            let packed: Box<dyn Read> = match content {
                Some(content) => Box::new(io::Cursor::new(content)),
                None => Box::new(self.cold_file(&name).ok_or_else(unreadable)?),
            };
            let (mut plain, mut events) = (decompress(packed)?, 0);
            for record in BufReader::new(plain.by_ref().take(MAX_LOG_BYTES)).lines() {
                if let Some(entry) = entry_in(&record?) {
                    write(entry.into_bytes())?;
                    events += 1;
                }
            }
            if plain.is_cut() || events == 0 {
                return Err(unreadable());
            }
        }
        Ok(())
    }

    fn archives(&self, table: &str, order: &str, session_id: &str) -> Result<Vec<Archive>> {
        if !self.has_table(table)? {
            return Ok(Vec::new());
        }
        self.access.read(|db| {
            let sql = format!("select * from {table} where session_id = ? order by {order}");
            let mut query = db.prepare(&sql)?;
            let rows = query.query_map([session_id], |row| {
                Ok((row.get("archive_name").unwrap_or_default(), row.get("archive_blob").ok()))
            });
            Ok(rows?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The store is `AGENT/agent/openclaw-agent.sqlite`.
    fn cold_file(&self, name: &str) -> Option<File> {
        let folder = self.path.canonicalize().ok()?.parent()?.with_file_name("sessions/cold");
        let file = folder.join(Path::new(name).file_name()?);
        File::open(file.is_file().then_some(file)?).ok()
    }
}

/// The other records are of indexes.
fn entry_in(record: &str) -> Option<String> {
    let [kind, row] = Json::of(record).fields(["kind", "row"])?;
    let [entry] = row.fields(["event_json"]).filter(|_| kind.is("event"))?;
    entry.text()
}
