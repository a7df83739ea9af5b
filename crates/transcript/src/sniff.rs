//! Tells by its content what a file is.

use crate::{
    Format, atif, claude_code, codex, damage::Line, encoding, lines, openclaw, outline::Outline,
    store, table, test_report,
};

/// How much of a file [`sniff`] wants: enough to see past a torn line of a megabyte.
pub const SNIFF_BYTES: usize = 2 << 20;

/// Reports and tables declare themselves early.
const HEADING_BYTES: usize = 64 << 10;

/// With more unreadable lines than this before it, an entry is a quotation in some other text.
const MAX_LEADING_DAMAGE: usize = 8;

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
    } else if is_session(&encoding::transcoded(start)) {
        Some(Kind::Session)
    } else {
        table::sniff(heading).then_some(Kind::Table)
    }
}

/// The format to which a line belongs, if it can belong to only one.
pub(crate) fn format_of(line: &Outline) -> Option<Format> {
    if openclaw::recognises(line) {
        Some(Format::OpenClaw)
    } else if claude_code::recognises(line) {
        Some(Format::ClaudeCode)
    } else {
        codex::recognises(line).then_some(Format::Codex)
    }
}

fn is_session(start: &[u8]) -> bool {
    if atif::recognises(start) {
        return true;
    }
    let (mut found, mut unreadable) = (false, 0);
    let searched = lines::for_each(start, |line| {
        if found || unreadable > MAX_LEADING_DAMAGE {
            return Ok(Line::Sound);
        }
        let outline = Outline::of(line.as_bytes());
        found = format_of(&outline).is_some();
        unreadable += usize::from(!outline.is_whole);
        Ok(if outline.is_whole { Line::Sound } else { Line::Damaged })
    });
    searched.is_ok() && found
}
