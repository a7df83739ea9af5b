//! Where bytes become text, as editors, spreadsheets and Windows shells save it.

use std::{
    borrow::Cow,
    io::{self, Read},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::{
    encoding::{DetectedEncoding, detect_encoding},
    events::Event,
};
use regex::regex;

/// Enough to hold an XML declaration.
const DECLARATION_BYTES: u64 = 256;

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("line {line} is not valid UTF-8")]
    Encoding { line: usize },
}

/// A file that a person wrote, of at most `limit` bytes: UTF-8, or what its byte order mark says.
pub fn read_text(file: impl Read, limit: u64) -> Result<String, TextError> {
    let mut bytes = Vec::new();
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(TextError::TooLarge(limit));
    }
    refuse_unmarked(&bytes)?;
    let (text, _, is_malformed) = UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        return Err(TextError::Encoding { line });
    }
    Ok(text.into_owned())
}

/// What a program wrote: UTF-8, or what its byte order mark says.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Turns what a byte order mark or an XML declaration names into UTF-8, and drops the mark. Any
/// other bytes pass unchanged, so that damage costs only what it touches.
pub fn transcode(mut raw: impl Read) -> io::Result<impl Read> {
    let mut start = Vec::new();
    raw.by_ref().take(DECLARATION_BYTES).read_to_end(&mut start)?;
    let declared = declared(&start);
    if declared.is_none() {
        refuse_unmarked(&start)?;
    }
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(declared)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(io::Cursor::new(start).chain(raw)))
}

/// [`transcode`] for bytes that are in memory.
pub(crate) fn transcoded(raw: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(raw.len());
    transcode(raw)?.read_to_end(&mut text)?;
    Ok(text)
}

/// A cell, a line or a node: UTF-8, or else Windows-1252, as Excel and Windows consoles write it.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let legacy = |_| WINDOWS_1252.decode_without_bom_handling(bytes).0;
    str::from_utf8(bytes).map_or_else(legacy, Cow::Borrowed)
}

/// Drops a terminal's colour codes.
pub(crate) fn uncoloured(text: &str) -> Cow<'_, str> {
    let colour = regex!(r"\x1b\[[0-9;]*m");
    colour.replace_all(text, "")
}

/// What editors and joined files leave around a text.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// That, and what crashes leave.
pub(crate) fn is_padding(c: char) -> bool {
    is_blank(c) || c.is_control()
}

/// It would pass for UTF-8, with its secrets hidden from the redactor.
fn refuse_unmarked(start: &[u8]) -> io::Result<()> {
    let remedy = "it looks like UTF-16 without a byte order mark; save it as UTF-8";
    match start {
        [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            Err(io::Error::other(remedy))
        }
        _ => Ok(()),
    }
}

fn declared(start: &[u8]) -> Option<&'static Encoding> {
    match (detect_encoding(start), quick_xml::Reader::from_reader(start.trim_ascii()).read_event())
    {
        (Some(DetectedEncoding::Utf16LeLike), _) => Some(UTF_16LE),
        (Some(DetectedEncoding::Utf16BeLike), _) => Some(UTF_16BE),
        (Some(DetectedEncoding::Utf8Bom), _) => None,
        // One that is legible as ASCII is not in UTF-16, whatever it says. `decode` reads these
        // two, also where an editor has saved one as the other.
        (_, Ok(Event::Decl(xml))) => Encoding::for_label(&xml.encoding()?.ok()?)
            .map(Encoding::output_encoding)
            .filter(|encoding| ![UTF_8, WINDOWS_1252].contains(encoding)),
        _ => None,
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::{prelude::*, sample::Index};

    use super::read_text;
    use crate::{sniff, table, test_report};

    #[test]
    fn a_written_file_reads_in_any_unicode_form_and_is_otherwise_refused_with_its_line() {
        for (form, bytes) in resaved("one\nbüro\n") {
            let read = read_text(&bytes[..], 100).map_err(|error| error.to_string());
            let words = read.map(|text| text.replace(super::is_blank, ""));
            let refused = (form == "Windows-1252").then(|| "line 2 is not valid UTF-8".to_owned());
            assert_eq!(words, refused.map_or(Ok("onebüro".to_owned()), Err), "{form}");
        }
    }

    #[test]
    fn utf16_without_a_mark_is_refused_with_the_remedy_unless_xml_declares_it() {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(order));
            let file = &wide("1..1\nnot ok 1")[..];
            assert!(sniff(file).is_some(), "a folder's walk would pass it over");
            assert_eq!(sniff(&wide("An unrelated note")), None);
            for refusal in [
                crate::read(file).unwrap_err().to_string(),
                read_text(file, 100).unwrap_err().to_string(),
                table::read(file).unwrap_err().to_string(),
                test_report::read(file).unwrap_err().to_string(),
            ] {
                assert!(refusal.ends_with("byte order mark; save it as UTF-8"), "{refusal}");
            }
            let xml = "<?xml version='1.0' encoding='UTF-16'?><testsuite><testcase/></testsuite>";
            assert_eq!(test_report::read(&wide(xml)[..]).unwrap().totals().passed, 1);
        }
    }

    /// `text` in each form that Windows and the Mac save it in, by name.
    pub(crate) fn resaved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
        let marked = format!("\u{feff}{text}");
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
            text.replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
        };
        vec![
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("CR", text.replace('\n', "\r").into()),
            ("no last line end", text.trim_end().into()),
            ("end-of-file mark", format!("{text}\u{1a}").into()),
            ("UTF-8 with a mark", marked.clone().into()),
            ("UTF-16LE with a mark", utf16(&marked, u16::to_le_bytes)),
            ("UTF-16BE with a mark", utf16(&marked, u16::to_be_bytes)),
            ("Windows-1252", encoding_rs::WINDOWS_1252.encode(text).0.into()),
        ]
    }

    /// `text` with a few spans replaced by stray bytes or by other spans of itself.
    pub(crate) fn mutated(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
        let edit = (any::<Index>(), 0..12_usize, any::<Option<u8>>(), any::<Index>(), 0..30_usize);
        prop::collection::vec(edit, 1..5).prop_map(move |edits| {
            let mut bytes = text.as_bytes().to_vec();
            for (at, removed, stray, from, copied) in edits {
                let at = at.index(bytes.len() + 1);
                let copy = text.bytes().skip(from.index(text.len())).take(copied);
                let put: Vec<u8> = stray.map_or_else(|| copy.collect(), |byte| vec![byte]);
                bytes.splice(at..bytes.len().min(at + removed), put);
            }
            bytes
        })
    }
}
