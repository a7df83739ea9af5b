//! Reads a log with the reader that its content calls for.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use crate::{
    Format, MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING, Part, Passages, Session, Start,
    WholeSession, atif,
    builder::{Builder, Kept},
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
    #[error("the log is larger than the limit of {} MiB; split it", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("the log has more than the limit of {MAX_LINES} lines; split it")]
    TooManyLines,
    #[error("the log has more than the limit of {} turns and calls; split it", Session::MAX_ITEMS)]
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
    Ok(read_with(plain, Builder::default())?.0)
}

/// As [`read`], but keeps prompts, arguments and results uncut, in about the log's size of memory.
pub fn read_whole(plain: impl Read) -> Result<WholeSession, ReadError> {
    let (session, kept) = read_with(plain, Builder::keeping_texts())?;
    Ok(kept.texts.join(session))
}

/// These parts of the session that [`read`] gives, at length.
pub fn read_passages(
    plain: impl Read,
    parts: impl IntoIterator<Item = Part>,
) -> Result<Passages, ReadError> {
    Ok(read_with(plain, Builder::keeping(Passages::wanting(parts)))?.1.passages)
}

fn read_with(plain: impl Read, mut builder: Builder) -> Result<(Session, Kept), ReadError> {
    let mut bounded = plain.take(MAX_LOG_BYTES + 1);
    let mut text = encoding::transcode(&mut bounded)?;
    let start = Start::read(&mut text)?;
    let is_atif = atif::recognises(start.bytes());
    if is_atif {
        atif::identify(start.bytes(), &mut builder);
    }
    let log = BufReader::with_capacity(BUFFER_BYTES, start.chain(text));

    let (format, damage) = if is_atif {
        (Some(Format::Atif), atif::read(log, &mut builder)?)
    } else {
        read_lines(log, &mut builder)?
    };

    let (turns, kept) = builder.finish();
    match (format, damage.limit) {
        _ if bounded.limit() == 0 => Err(ReadError::TooLarge),
        (_, Some(limit)) if turns.is_empty() => Err(limit),
        (Some(format), _) => Ok((Session { format, turns, damaged_lines: damage.lines }, kept)),
        (None, _) => Err(ReadError::UnknownFormat),
    }
}

/// Refuses a plain log that has too many bytes or lines, for much less than it costs to read it.
pub fn measure(plain: impl Read) -> Result<(), ReadError> {
    let mut bounded = plain.take(MAX_LOG_BYTES + 1);
    let text = BufReader::with_capacity(BUFFER_BYTES, encoding::transcode(&mut bounded)?);
    let mut line_ends = 0;
    lines::for_each_chunk(text, |chunk| {
        line_ends += memchr::memchr_iter(b'\n', chunk).count();
        if line_ends > MAX_LINES { Err(ReadError::TooManyLines) } else { Ok(()) }
    })?;
    if bounded.limit() == 0 { Err(ReadError::TooLarge) } else { Ok(()) }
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
