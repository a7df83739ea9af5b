//! Helpers for the sentences that Muster writes.

use std::fmt::Display;

use serde_json::Value;

/// "a", "a and b", "a, b and c".
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// "1 cascade", "6 cascades".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// "80%" for 0.8.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// With three significant digits, or all the whole ones: "0.0123", "2.5", "12,345".
pub fn number(value: f64) -> String {
    let magnitude = if value == 0.0 { 0.0 } else { value.abs().log10().floor() };
    let text = format!("{:.*}", (2.0 - magnitude).clamp(0.0, 9.0) as usize, value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let groups = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let (whole, fraction) = (Vec::from_iter(groups).join(","), fraction.trim_end_matches('0'));
    let (sign, point) =
        (if value < 0.0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    format!("{sign}{whole}{point}{fraction}")
}

/// Someone else's text as one line of at most `limit` characters, with nothing in it that a
/// terminal would obey.
pub fn excerpt(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    clip(words.flat_map(str::chars).map(printable), limit)
}

/// A value that was refused, in quotes. A stray space stays, and what cannot be seen is escaped.
pub fn verbatim(text: &str, limit: usize) -> String {
    format!("{:?}", clip(text.chars(), limit))
}

/// At most `limit` characters, of which the last is an ellipsis if there were more.
pub fn clip(mut chars: impl Iterator<Item = char>, limit: usize) -> String {
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// Someone else's text, with nothing in it that a terminal would obey.
pub fn plain(text: &str) -> String {
    text.chars().map(printable).collect()
}

/// The character itself, unless it is a control or would reorder the text around it.
pub fn printable(c: char) -> char {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if c.is_control() || reorders { char::REPLACEMENT_CHARACTER } else { c }
}

/// Visits each string in `json`, but not the keys of its objects.
pub fn for_each_text(json: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match json {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_text(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|item| for_each_text(item, visit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b"]), "a and b");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
    }

    #[test]
    fn a_number_keeps_three_digits_and_all_whole_ones() {
        let written = [0.0, 0.012_345, 2.5, 99.97, 100.0, -1234.5678, 1_234_567.0].map(number);
        assert_eq!(written, ["0", "0.0123", "2.5", "100", "100", "-1,235", "1,234,567"]);
    }

    #[test]
    fn an_excerpt_is_one_short_harmless_line() {
        assert_eq!(excerpt("  one\r\n\ttwo \x1b[2J\0", 40), "one two \u{fffd}[2J\u{fffd}");
        assert_eq!(excerpt("exact", 5), "exact");
        assert_eq!(excerpt("longer", 5), "long…");
    }
}
