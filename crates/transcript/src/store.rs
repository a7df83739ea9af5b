//! Reads the SQLite file in which OpenClaw keeps its sessions from 2026.8 on.

mod access;
mod cold;

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, params};

use self::access::Access;
use crate::{MAX_LINE_BYTES, MAX_LOG_BYTES, decompress};

pub(crate) const MAGIC: &[u8] = b"SQLite format 3\0";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the file is not OpenClaw's session store: it has no table transcript_events")]
    NotAStore,
    #[error("the store has no session {0:?}")]
    NoSession(String),
    #[error("the session is larger than the limit of {} MiB", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("the compression of {0} breaks off or is damaged; copy the file again")]
    Cut(&'static str),
    #[error(
        "the session is in OpenClaw's cold storage, and its archive {0} cannot be read; copy \
         sessions/cold with the store, or open the session in OpenClaw to restore it"
    )]
    Cold(String),
    #[error("OpenClaw started writing to the store while it was being read; try again")]
    Changed,
    #[error("the store could not be read: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store could not be read, or its session not written: {0}")]
    Io(#[from] io::Error),
}

pub type Result<T> = std::result::Result<T, StoreError>;

/// The store as it was when it was opened, whatever OpenClaw writes afterwards.
pub struct Store {
    access: Access,
    path: PathBuf,
}

impl Store {
    /// The file may be compressed, and then so may the write-ahead log beside it.
    pub fn open(path: &Path) -> Result<Self> {
        let store = Self { access: Access::open(path)?, path: path.to_owned() };
        // The first read fixes the snapshot.
        match store.has_table("transcript_events") {
            Ok(true) => Ok(store),
            Ok(false) => Err(StoreError::NotAStore),
            Err(StoreError::Sqlite(error))
                if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) =>
            {
                Err(StoreError::NotAStore)
            }
            Err(error) => Err(error),
        }
    }

    /// The ids of the sessions that have entries, in order.
    pub fn sessions(&self) -> Result<Vec<String>> {
        let cold =
            if self.has_table(cold::ARCHIVES)? { cold::ARCHIVES } else { "transcript_events" };
        self.access.read(|db| {
            let mut query = db.prepare(&format!(
                "select session_id from (
                     select session_id from transcript_events union select session_id from {cold}
                 ) where typeof(session_id) = 'text' order by session_id",
            ))?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The keys of the sessions that the one with this key has started.
    pub fn spawned_by(&self, key: &str) -> Result<Vec<String>> {
        let has_column =
            |db: &Connection| Ok(db.column_exists(None, "session_nodes", "spawned_by")?);
        if !self.has_table("session_nodes")? || !self.access.read(has_column)? {
            return Ok(Vec::new());
        }
        self.access.read(|db| {
            let mut query =
                db.prepare("select session_key from session_nodes where spawned_by = ?")?;
            Ok(query.query_map([key], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The session that a key such as `agent:main:main` stands for now.
    pub fn session_of(&self, key: &str) -> Result<Option<String>> {
        if !self.has_table("session_nodes")? {
            return Ok(None);
        }
        self.access.read(|db| {
            let sql = "select current_session_id from session_nodes where session_key = ?";
            Ok(db.query_row(sql, [key], |row| row.get(0)).optional()?.flatten())
        })
    }

    /// Writes a session as the JSONL that earlier versions kept.
    pub fn write_log(&self, session_id: &str, mut out: impl Write) -> Result<()> {
        let mut written = 0;
        let mut write = |mut entry: Vec<u8>| {
            // In JSON a line end can only be white space.
            entry.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|it| *it = b' ');
            entry.push(b'\n');
            written += entry.len() as u64;
            if written > MAX_LOG_BYTES {
                Err(StoreError::TooLarge)
            } else {
                Ok(out.write_all(&entry)?)
            }
        };
        self.for_each_cold(session_id, &mut write)?;
        self.access.read(|db| {
            // Stores from before rows were compressed lack the column.
            let has_zstd = db.column_exists(None, "transcript_events", "event_zstd")?;
            let zstd = if has_zstd { "event_zstd" } else { "null" };
            let mut query = db.prepare(&format!(
                "select iif(octet_length(event_json) <= ?2, event_json, null) as json,
                        iif(octet_length({zstd}) <= ?2, {zstd}, null) as zstd
                 from transcript_events where session_id = ?1 order by seq"
            ))?;
            let mut rows = query.query(params![session_id, MAX_LINE_BYTES as i64])?;
            while let Some(row) = rows.next()? {
                write(entry(row)?)?;
            }
            Ok(())
        })?;
        if written == 0 {
            return Err(StoreError::NoSession(session_id.to_owned()));
        }
        Ok(out.flush()?)
    }

    /// A view will not do, since it could compute without end.
    fn has_table(&self, name: &str) -> Result<bool> {
        self.access.read(|db| {
            let sql = "select 1 from sqlite_schema where type = 'table' and name = ?";
            Ok(db.prepare(sql)?.exists([name])?)
        })
    }
}

/// A row that cannot be read whole still gives a line, which readers count as damaged.
fn entry(row: &Row) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    if let Ok(json) = row.get_ref("json")?.as_bytes() {
        line.extend_from_slice(json);
    } else if let Ok(zstd) = row.get_ref("zstd")?.as_bytes() {
        decompress(zstd)?.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut line)?;
    }
    if line.is_empty() {
        let limit = MAX_LINE_BYTES >> 20;
        write!(line, "(a row that is unreadable, or longer than the limit of {limit} MiB)")?;
    }
    Ok(line)
}
