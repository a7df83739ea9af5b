//! The server's log: appended to, kept small, and quoted when something fails.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use super::error::quote;

const MAX_BYTES: u64 = 1 << 20;
/// How much of an oversized log is kept, and the most that is read to quote it.
const TAIL_BYTES: u64 = 16 << 10;
const QUOTED_LINES: usize = 10;

/// Opens the log for appending, which lets it be trimmed under a running server.
pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).read(true).open(path)
}

/// Cuts a log that has outgrown [`MAX_BYTES`] down to its end.
pub(super) fn trim(path: &Path) -> io::Result<()> {
    let mut log = open(path)?;
    if log.metadata()?.len() > MAX_BYTES {
        let kept = read_tail(&log)?;
        log.set_len(0)?;
        log.write_all(&kept)?;
    }
    Ok(())
}

/// The last lines, ready to be put in a message.
pub(super) fn tail(path: &Path) -> String {
    let bytes = match File::open(path).and_then(|log| read_tail(&log)) {
        Ok(bytes) => bytes,
        Err(error) => return quote([format!("(unreadable: {error})")]),
    };
    let text = String::from_utf8_lossy(&bytes);
    quote(text.lines().skip(text.lines().count().saturating_sub(QUOTED_LINES)))
}

fn read_tail(mut log: &File) -> io::Result<Vec<u8>> {
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    log.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
