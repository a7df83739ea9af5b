//! Tells by its content what a file is.

use crate::{
    Format, atif, claude_code, codex, damage::Line, encoding, lines, openclaw, outline::Outline,
    qwen_code, store, table, test_report,
};

/// How much of a file [`sniff`] wants: enough to see past a torn line of a megabyte.
pub const SNIFF_BYTES: usize = 2 << 20;

/// Reports and tables declare themselves early.
pub(crate) const HEADING_BYTES: usize = 64 << 10;

/// A file that ends in this many entries is a log, however much damage comes before them.
const CLOSING_ENTRIES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Session,
    /// An SQLite file. Only opening it shows whether it is OpenClaw's.
    Store,
    TestReport,
    Table,
}

/// Looks at a file's first [`SNIFF_BYTES`] plain bytes. `None` is a sidecar or an unrelated file.
pub fn sniff(start: &[u8]) -> Option<Kind> {
    let heading = &start[..start.len().min(HEADING_BYTES)];
    if start.starts_with(store::MAGIC) {
        Some(Kind::Store)
    } else if test_report::sniff(heading) {
        Some(Kind::TestReport)
    } else if opens_with_entry(start) || is_session(start) {
        Some(Kind::Session)
    } else {
        table::sniff(heading).then_some(Kind::Table)
    }
}

/// The format to which a line belongs, if it can belong to only one.
pub(crate) fn format_of(line: &Outline) -> Option<Format> {
    if openclaw::recognises(line) {
        Some(Format::OpenClaw)
    } else if qwen_code::recognises(line) {
        Some(Format::QwenCode)
    } else if claude_code::recognises(line) {
        Some(Format::ClaudeCode)
    } else {
        codex::recognises(line).then_some(Format::Codex)
    }
}

/// Settles nearly every log without going through the rest of its start.
pub(crate) fn opens_with_entry(start: &[u8]) -> bool {
    let first = &start[..memchr::memchr(b'\n', start).unwrap_or(0)];
    let outline = Outline::of(first);
    outline.is_whole && format_of(&outline).is_some()
}

/// Tells a damaged log from a text that quotes one by its stray lines: those that are not JSON,
/// whole or torn.
fn is_session(start: &[u8]) -> bool {
    let Ok(start) = encoding::transcoded(start) else {
        // Evidence that cannot be decoded goes to a reader, which refuses it with the remedy.
        return sniff(&Vec::from_iter(start.iter().copied().filter(|byte| *byte != 0))).is_some();
    };
    if atif::recognises(&start) {
        return true;
    }
    let (mut entries, mut strays, mut closing_entries) = (0, 0, 0);
    let mut opens_with_entry = false;
    let searched = lines::for_each(&start[..], |line| {
        if opens_with_entry {
            return Ok(Line::Sound);
        }
        let outline = Outline::of(line.as_bytes());
        if format_of(&outline).is_some() {
            opens_with_entry = strays == 0;
            entries += 1;
            closing_entries += 1;
        } else if !line.starts_with('{') && !line.ends_with('}') {
            strays += 1;
            closing_entries = 0;
        }
        Ok(if outline.is_whole { Line::Sound } else { Line::Damaged })
    });
    searched.is_ok() && (entries > strays || closing_entries >= CLOSING_ENTRIES)
}
