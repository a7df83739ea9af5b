//! Reads a log with the reader that its content calls for.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use regex::regex;

use crate::{
    Format, IndexedSession, MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING, Origin, Part,
    Passages, Session, Start, WholeSession, atif,
    builder::{Builder, Kept},
    claude_code, codex,
    damage::{Damage, Line},
    encoding, lines, openclaw,
    outline::Outline,
    qwen_code,
    sniff::format_of,
};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the log could not be read: {0}")]
    Io(#[source] io::Error),
    #[error(
        "the log is not in a format that Muster reads; it reads those of OpenClaw, pi, Claude Code, \
         Codex and Qwen Code, and ATIF v1"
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

/// The log of a subagent that a session's last turn started or went on with.
pub struct Subagent<R> {
    pub name: String,
    pub plain: R,
    /// How many of its turns were over before that turn began.
    pub earlier_turns: usize,
}

/// Reads a plain, uncompressed log in any format. It is buffered here.
pub fn read(plain: impl Read) -> Result<Session, ReadError> {
    Ok(read_alone(plain, Builder::default())?.0)
}

/// As [`read`], with what a store of sessions needs too.
pub fn read_indexed(plain: impl Read) -> Result<IndexedSession, ReadError> {
    let (session, kept) = read_alone(plain, Builder::indexing())?;
    Ok(IndexedSession { session, started_at: kept.started_at, long_failures: kept.long_failures })
}

/// As [`read`], with the calls and tokens of these subagents in its last turn.
pub fn read_with_subagents<R: Read>(
    plain: impl Read,
    subagents: impl IntoIterator<Item = Subagent<R>>,
) -> Result<Session, ReadError> {
    Ok(read_all(plain, subagents, Builder::default())?.0)
}

/// As [`read`], but keeps prompts, arguments and results uncut, in about the log's size of memory.
pub fn read_whole(plain: impl Read) -> Result<WholeSession, ReadError> {
    let (session, kept) = read_alone(plain, Builder::keeping_texts())?;
    Ok(kept.texts.join(session, kept.origin))
}

pub fn read_origin(plain: impl Read) -> Result<Origin, ReadError> {
    Ok(read_alone(plain, Builder::keeping_prompts())?.1.origin)
}

/// These parts of the session that [`read_with_subagents`] gives, at length.
pub fn read_passages<R: Read>(
    plain: impl Read,
    subagents: impl IntoIterator<Item = Subagent<R>>,
    parts: impl IntoIterator<Item = Part>,
) -> Result<Passages, ReadError> {
    Ok(read_all(plain, subagents, Builder::keeping(Passages::wanting(parts)))?.1.passages)
}

fn read_alone(plain: impl Read, builder: Builder) -> Result<(Session, Kept), ReadError> {
    read_all(plain, None::<Subagent<io::Empty>>, builder)
}

fn read_all<R: Read>(
    mut plain: impl Read,
    subagents: impl IntoIterator<Item = Subagent<R>>,
    mut builder: Builder,
) -> Result<(Session, Kept), ReadError> {
    let Reading { format, damage, unread } = read_into(&mut plain, &mut builder)?;
    let mut damaged_lines = damage.lines;
    for Subagent { name, mut plain, earlier_turns } in subagents {
        builder.turn_to_subagent(&name, earlier_turns);
        let reading = read_into(&mut plain, &mut builder)?;
        reading.format.ok_or(ReadError::UnknownFormat)?;
        damaged_lines += reading.damage.lines;
    }

    let (turns, kept) = builder.finish();
    // Another agent's log may share an envelope with one of ours. Read as that, it would pass
    // every check of what the agent must not do.
    let is_foreign = (unread.entries > 0 && turns.is_empty())
        || (unread.has_calls && turns.iter().all(|turn| turn.calls.is_empty()))
        || (unread.responses > 0 && turns.iter().all(|turn| turn.model_rounds == 0));
    match (format, damage.limit) {
        (_, Some(limit)) if turns.is_empty() => Err(limit),
        (Some(format), _) if !is_foreign => Ok((Session { format, turns, damaged_lines }, kept)),
        _ => Err(ReadError::UnknownFormat),
    }
}

#[derive(Default)]
struct Reading {
    format: Option<Format>,
    damage: Damage,
    unread: Unread,
}

/// Counts the entries that are whole, and of which the reader could make nothing.
#[derive(Default)]
struct Unread {
    entries: usize,
    /// Those among them that seem to be a model's.
    responses: usize,
    /// Whether any entry has what seems to be a tool call, before the reader had found one.
    has_calls: bool,
}

fn read_into(plain: &mut dyn Read, builder: &mut Builder) -> Result<Reading, ReadError> {
    let mut bounded = plain.take(MAX_LOG_BYTES + 1);
    let mut text = encoding::transcode(&mut bounded)?;
    let start = Start::read(&mut text)?;
    builder.date(start.bytes());
    let is_atif = atif::recognises(start.bytes());
    if is_atif {
        atif::identify(start.bytes(), builder);
    }
    let log = BufReader::with_capacity(BUFFER_BYTES, start.chain(text));

    let reading = if is_atif {
        let damage = atif::read(log, builder)?;
        Reading { format: Some(Format::Atif), damage, unread: Unread::default() }
    } else {
        read_lines(log, builder)?
    };
    if bounded.limit() == 0 { Err(ReadError::TooLarge) } else { Ok(reading) }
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
fn read_lines(log: impl BufRead, builder: &mut Builder) -> Result<Reading, ReadError> {
    let (mut format, mut unread) = (None, Unread::default());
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
        let read = match format {
            Some(Format::OpenClaw) => openclaw::add(line, builder)?,
            Some(Format::ClaudeCode) => claude_code.add(line, builder)?,
            Some(Format::Codex) => codex.add(line, builder)?,
            Some(Format::QwenCode) => qwen_code::add(line, builder)?,
            Some(Format::Atif) | None => Line::Sound,
        };
        // Once the model has responded, the format is beyond doubt.
        if read != Line::Sound && !builder.model_has_responded() {
            unread.note(&Outline::of(line.as_bytes()));
        }
        unread.has_calls |= read != Line::Damaged && !builder.has_calls() && shows_a_call(line);
        Ok(read)
    })?;
    Ok(Reading { format, damage, unread })
}

/// In a text, these quotes would be escaped.
fn shows_a_call(line: &str) -> bool {
    regex!(
        r#"(?x) "type" \s*:\s* " (?: tool_use | tool[_-]call | toolCall | function_call ) "
          | " (?: tool_calls | toolCalls | functionCall ) " \s*:\s* \[? \s* \{"#
    )
    .is_match(line)
}

impl Unread {
    fn note(&mut self, entry: &Outline) {
        let roles = [entry.get("type"), entry.get("role"), entry.inside("message").get("role")];
        let is_response = roles.iter().any(|role| role.is("assistant") || role.is("model"));
        self.entries += usize::from(entry.is_whole);
        self.responses += usize::from(entry.is_whole && is_response);
    }
}
