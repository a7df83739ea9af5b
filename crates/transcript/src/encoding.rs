//! Text as editors, spreadsheets and Windows shells save it.

use std::{
    borrow::Cow,
    io::{self, Read},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::{bytes, regex};

/// Enough to hold an XML declaration, and to tell UTF-16 by its zeros.
const TELLING_BYTES: usize = 256;

/// Drops a byte-order mark, and turns UTF-16 or an encoding that XML declares into UTF-8. Any
/// other bytes pass unchanged, for `decode` to deal with.
pub fn transcode(mut raw: impl Read) -> io::Result<impl Read> {
    let mut start = Vec::new();
    raw.by_ref().take(TELLING_BYTES as u64).read_to_end(&mut start)?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked_utf16(&start).or_else(|| declared(&start)))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(io::Cursor::new(start).chain(raw)))
}

/// [`transcode`] for bytes that are in memory, and so cannot fail to be read.
pub(crate) fn transcoded(raw: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(raw.len());
    transcode(raw).and_then(|mut reader| reader.read_to_end(&mut text)).map_or(vec![], |_| text)
}

/// UTF-8, with any byte that is not taken as Windows-1252. Unlike replacement characters, this
/// keeps different names different.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    Cow::Owned(text)
}

/// Drops a terminal's colour codes.
pub(crate) fn uncoloured(text: &str) -> Cow<'_, str> {
    let colour = regex!(r"\x1b\[[0-9;]*m");
    colour.replace_all(text, "")
}

/// What editors and crashes leave around a text.
pub(crate) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}')
}

fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = start.as_chunks::<2>();
    let mostly =
        |is_latin: fn(&&[u8; 2]) -> bool| units.iter().filter(is_latin).count() * 2 > units.len();
    if mostly(|unit| matches!(unit, [1..=255, 0])) {
        Some(UTF_16LE)
    } else if mostly(|unit| matches!(unit, [0, 1..=255])) {
        Some(UTF_16BE)
    } else {
        None
    }
}

fn declared(start: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes::regex!(r#"(?-u)^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)"#);
    let encoding = Encoding::for_label_no_replacement(&declaration.captures(start)?[1])?;
    // A declaration that is legible as ASCII is not in UTF-16, whatever it says. `decode` reads
    // the other two, also where an editor has saved one as the other.
    (![UTF_16LE, UTF_16BE, UTF_8, WINDOWS_1252].contains(&encoding)).then_some(encoding)
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::{prelude::*, sample::Index};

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
            ("UTF-16LE", utf16(text, u16::to_le_bytes)),
            ("UTF-16BE", utf16(text, u16::to_be_bytes)),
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
