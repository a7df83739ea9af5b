//! Reads a log with the reader that its content calls for.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use crate::{
    Format, MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING, SNIFF_BYTES, Session, atif,
    builder::Builder,
    claude_code, codex,
    damage::{Damage, Line},
    encoding, lines, openclaw,
    outline::Outline,
    sniff::format_of,
};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the log could not be read: {0}")]
    Io(#[source] io::Error),
    #[error(
        "the log is not in a format that Muster reads; it reads those of OpenClaw, pi, Claude Code \
         and Codex, and ATIF v1"
    )]
    UnknownFormat,
    #[error("the log is larger than the limit of {} MiB", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("the log has more than the limit of {MAX_LINES} lines")]
    TooManyLines,
    #[error("the log has more than the limit of {} turns and calls", Session::MAX_ITEMS)]
    TooManyItems,
    #[error("the log has no turn, and a line longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LineTooLong,
    #[error("the log has no turn, and JSON nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::FileTooLarge { Self::TooLarge } else { Self::Io(error) }
    }
}

/// Reads a plain, uncompressed log in any format. It is buffered here.
pub fn read(plain: impl Read) -> Result<Session, ReadError> {
    let mut bounded = plain.take(MAX_LOG_BYTES + 1);
    let mut text = encoding::transcode(&mut bounded)?;
    let mut start = Vec::new();
    text.by_ref().take(SNIFF_BYTES as u64).read_to_end(&mut start)?;
    let log = start.as_slice().chain(BufReader::with_capacity(BUFFER_BYTES, text));

    let mut builder = Builder::default();
    let (format, damage) = if atif::recognises(&start) {
        (Some(Format::Atif), atif::read(log, &mut builder)?)
    } else {
        read_lines(log, &mut builder)?
    };

    let turns = builder.finish();
    match (format, damage.limit) {
        _ if bounded.limit() == 0 => Err(ReadError::TooLarge),
        (_, Some(limit)) if turns.is_empty() => Err(limit),
        (Some(format), _) => Ok(Session { format, turns, damaged_lines: damage.lines }),
        (None, _) => Err(ReadError::UnknownFormat),
    }
}

/// Any entry settles the format as well as a header would, which a crash may have torn.
fn read_lines(
    log: impl BufRead,
    builder: &mut Builder,
) -> Result<(Option<Format>, Damage), ReadError> {
    let mut format = None;
    let mut claude_code = claude_code::Reader::default();
    let mut codex = codex::Reader::default();

    let damage = lines::for_each(log, |line| {
        if format.is_none() {
            let outline = Outline::of(line.as_bytes());
            format = format_of(&outline);
            if !outline.is_whole {
                return Ok(Line::Damaged);
            }
        }
        match format {
            Some(Format::OpenClaw) => openclaw::add(line, builder),
            Some(Format::ClaudeCode) => claude_code.add(line, builder),
            Some(Format::Codex) => codex.add(line, builder),
            Some(Format::Atif) | None => Ok(Line::Sound),
        }
    })?;
    Ok((format, damage))
}
