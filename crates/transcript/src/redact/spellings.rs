//! The ways in which a given value is written in plain text, JSON, URLs, XML, CSV and UTF-16.

use std::cmp::Reverse;

use super::{MAX_TOKEN_BYTES, MIN_SECRET_BYTES, REDACTED, pass::Finder, wide};

/// The most bytes that one byte becomes: `"` as `\\\\u0022`, with room to spare.
const MAX_GROWTH: usize = 12;

/// The longest first, since one may be the start of another.
pub fn worth_finding(values: impl IntoIterator<Item = String>) -> Vec<String> {
    // Files of variables leave these around a value, and a quote may be a delimiter in the text.
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
    let mut values: Vec<_> = (values.into_iter())
        .map(|value| value.trim_matches(is_padding).to_owned())
        .filter(|value| value.len() >= MIN_SECRET_BYTES && !REDACTED.contains(value))
        .collect();
    values.sort_by_key(|value| Reverse(value.len()));
    values
}

/// `None` if there is no value.
pub fn finder(values: &[String]) -> Option<Finder> {
    let reach = MAX_TOKEN_BYTES.max(values.first()?.len() * MAX_GROWTH);
    let patterns: Vec<String> =
        values.iter().map(|value| value.chars().map(spellings).collect()).collect();
    Some(Finder::new(patterns.join("|"), reach))
}

/// Finds a value's first few characters, or fewer of them at the text's end.
pub fn finder_of_beginnings(values: &[String]) -> Option<Finder> {
    // The text may stop within an escape, a colour's code or a character.
    const END: &str = r"(?:[\\%&\x1b\xef]\S*)?$";
    let pattern = |value: &String| {
        let first = Vec::from_iter(value.chars().take(MIN_SECRET_BYTES).map(spellings));
        first.into_iter().rev().reduce(|rest, one| format!("{one}(?:{rest}|{END})"))
    };
    let patterns = Vec::from_iter(values.iter().filter_map(pattern));
    (!patterns.is_empty()).then(|| Finder::new(patterns.join("|"), MAX_TOKEN_BYTES))
}

/// Encoders disagree on what needs escaping, so each character may be written in any way.
fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.into();
    }
    let (utf8, code) = (c.to_string().into_bytes(), u32::from(c));
    let plain: String = utf8.iter().map(|byte| format!(r"\x{byte:02x}")).collect();
    let url: String = utf8.iter().map(|byte| format!("%{byte:02x}")).collect();
    let json: String =
        c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let own = match c {
        '"' => r#"\\+"|""|&quot;|"#,
        '\\' => r"\\{4}|\\{2}|",
        '/' => r"\\+/|",
        '\n' => r"\r\n|(?:\\+r)?\\+n|",
        '\r' => r"\\+r|",
        '\t' => r"\\+t|",
        '\x08' => r"\\+b|",
        '\x0c' => r"\\+f|",
        ' ' => r"\+|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        '\'' => "&apos;|",
        _ => "",
    };
    let wide = if c.is_ascii() { String::new() } else { format!("|{}", wide::spellings(c)) };
    format!("(?:{own}(?i:{url}|{json}|&#{code};|&#x{code:x};)|{plain}{wide})")
}
