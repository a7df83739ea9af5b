//! Shortens a log's text to something safe to store and to print.

/// The most characters kept of any one text, the closing ellipsis included.
pub const MAX_EXCERPT_CHARS: usize = 240;

/// The start of `text` on one line. Control characters count as spaces, since Postgres refuses
/// NUL and terminals obey escapes.
pub(crate) fn excerpt(text: &str) -> String {
    let mut chars = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .flat_map(|word| [" ", word])
        .skip(1)
        .flat_map(str::chars);
    let mut kept: String = chars.by_ref().take(MAX_EXCERPT_CHARS).collect();
    if chars.next().is_some() {
        kept.pop();
        kept.push('…');
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_printable_line() {
        assert_eq!(excerpt("\n no\0such \r\n\u{1b}[2Jfile "), "no such [2Jfile");
    }

    #[test]
    fn only_text_past_the_limit_is_cut() {
        let fits = "é".repeat(MAX_EXCERPT_CHARS);
        assert_eq!(excerpt(&fits), fits);
        assert_eq!(excerpt(&format!("{fits}é")), "é".repeat(MAX_EXCERPT_CHARS - 1) + "…");
    }
}
