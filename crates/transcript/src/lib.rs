//! Agents' logs, read into one session model.
//!
//! A log is streamed a line at a time and only excerpts are kept, so a large log takes little
//! memory. Damage costs the lines that it touches and nothing more.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod builder;
mod excerpt;
mod json;
mod lines;
mod openclaw;
mod session;

use std::io::{self, Read};

pub use excerpt::MAX_EXCERPT_CHARS;
pub use lines::{MAX_LINE_BYTES, MAX_LOG_BYTES};
pub use session::{Call, CallResult, Format, Session, Stop, Turn, is_context_overflow};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the log could not be read: {0}")]
    Io(#[from] io::Error),
    #[error("the log is not in a format that Muster reads; it reads OpenClaw's JSONL")]
    UnknownFormat,
    #[error("the log is larger than the limit of {} MiB", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("the log has more than the limit of {} turns and calls", Session::MAX_ITEMS)]
    TooManyItems,
}

/// Reads a plain, uncompressed log. It is buffered here.
pub fn read(log: impl Read) -> Result<Session, ReadError> {
    openclaw::read(log)
}
