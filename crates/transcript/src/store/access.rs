//! Opens an SQLite file for one consistent reading, and adds no file to its folder.
//!
//! Even a read-only connection creates the `-wal` and `-shm` files that it misses, and fails where
//! it cannot. So the way in depends on which of them exist.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::{Result, StoreError};
use crate::decompress;

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Access {
    connection: Connection,
    /// For a file that is read without locks, and must therefore stay as it was.
    unlocked: Option<(PathBuf, Stamp)>,
    /// Declared after the connection, so that it is removed after that has closed.
    _copy: Option<TempDir>,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: SystemTime,
}

impl Access {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite keeps its other files beside the target of a link.
        let path = path.canonicalize()?;
        let stamp = Stamp::of(&path)?;

        let (connection, unlocked, copy) = if decompress(File::open(&path)?)?.is_compressed() {
            let folder = tempfile::tempdir()?;
            let copy = folder.path().join("store");
            unpack(&path, &copy, "the store")?;
            if let Some(wal) = wal_of_compressed(&path) {
                unpack(&wal, &beside(&copy, "-wal"), "the store's write-ahead log")?;
            }
            (connect(&copy, "mode=ro")?, None, Some(folder))
        } else if !beside(&path, "-wal").exists() {
            // Nobody has it open, and the file holds everything.
            (connect(&path, "immutable=1")?, Some((path, stamp)), None)
        } else if beside(&path, "-shm").exists() {
            (connect(&path, "mode=ro")?, None, None)
        } else {
            let folder = tempfile::tempdir()?;
            let copy = folder.path().join("store");
            fs::copy(&path, &copy)?;
            fs::copy(beside(&path, "-wal"), beside(&copy, "-wal"))?;
            stamp.still_holds_for(&path)?;
            (connect(&copy, "mode=ro")?, None, Some(folder))
        };
        Ok(Self { connection, unlocked, _copy: copy })
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let found = query(&self.connection);
        if let Some((path, stamp)) = &self.unlocked {
            stamp.still_holds_for(path)?;
        }
        found
    }
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let file = path.metadata()?;
        Ok(Self { length: file.len(), modified: file.modified()? })
    }

    fn still_holds_for(&self, path: &Path) -> Result<()> {
        if *self == Self::of(path)? { Ok(()) } else { Err(StoreError::Changed) }
    }
}

fn wal_of_compressed(path: &Path) -> Option<PathBuf> {
    let has_suffix = path.extension().is_some_and(|suffix| suffix == "gz" || suffix == "zst");
    let plain = if has_suffix { path.with_extension("") } else { path.to_owned() };
    // Where there is a plain store too, a plain log is that one's, and would corrupt this one.
    let plain_wal = (!has_suffix || !plain.exists()).then_some("-wal");
    let suffixes = ["-wal.gz", "-wal.zst"].into_iter().chain(plain_wal);
    suffixes.map(|suffix| beside(&plain, suffix)).find(|wal| wal.is_file())
}

fn unpack(from: &Path, to: &Path, what: &'static str) -> Result<()> {
    let mut plain = decompress(File::open(from)?)?;
    io::copy(&mut plain, &mut File::create(to)?)?;
    if plain.is_cut() { Err(StoreError::Cut(what)) } else { Ok(()) }
}

fn connect(path: &Path, option: &str) -> rusqlite::Result<Connection> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;

    let connection = Connection::open_with_flags(format!("file:{escaped}?{option}"), flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("begin")?;
    Ok(connection)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
