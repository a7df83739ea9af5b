//! Shortens a log's text to something safe to store and to print.

use std::mem;

/// The most characters kept of any one text, the closing ellipsis included.
pub const MAX_EXCERPT_CHARS: usize = 240;

/// Once a session's excerpts add up to this, the rest get [`SHORT_EXCERPT_BYTES`] each.
pub(crate) const FULL_EXCERPTS_BYTES: usize = 8 << 20;

pub(crate) const SHORT_EXCERPT_BYTES: usize = 56;

/// The start of `text` on one line. Control characters count as spaces, since Postgres refuses
/// NUL and terminals obey escapes.
pub fn excerpt(text: &str) -> String {
    let mut kept = String::with_capacity(text.len().min(MAX_EXCERPT_CHARS + '…'.len_utf8()));
    let (plain, rest) = split_plain(text.trim_ascii_start());
    kept.push_str(plain);

    let mut previous = plain.chars().next_back().unwrap_or(' ');
    let mut chars = (rest.chars().map(|c| if is_gap(c) { ' ' } else { c }))
        .filter(|&c| (mem::replace(&mut previous, c), c) != (' ', ' '));
    kept.extend(chars.by_ref().take(MAX_EXCERPT_CHARS - plain.len()));
    if chars.any(|c| c != ' ') {
        kept.pop();
        kept.push('…');
    } else if kept.ends_with(' ') {
        kept.pop();
    }
    kept
}

/// The whole of `text`, as an excerpt would have it.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c| c == ' ' || is_gap(c)).filter(|word| !word.is_empty());
    words.flat_map(|word| [" ", word]).skip(1).collect()
}

/// Most texts begin with printable ASCII and single spaces, which can be copied as they stand.
fn split_plain(text: &str) -> (&str, &str) {
    let pairs = text.as_bytes().windows(2).take(MAX_EXCERPT_CHARS);
    text.split_at(pairs.take_while(|pair| matches!(pair[0], b' '..=b'~') && pair != b"  ").count())
}

/// Whether a character other than the space counts as one.
fn is_gap(c: char) -> bool {
    !matches!(c, ' '..='~') && (c.is_whitespace() || c.is_control())
}

/// Why something went wrong, in the log's words if it has any. The builder makes an excerpt of it.
pub(crate) fn reason(words: &str, exit_code: Option<i64>) -> String {
    match (exit_code, words.chars().all(|c| c == ' ' || is_gap(c))) {
        (Some(code), true) => format!("exit code {code}"),
        (Some(code), false) => format!("exit code {code}: {words}"),
        (None, true) => "no reason was logged".to_owned(),
        (None, false) => words.to_owned(),
    }
}

/// Keeps a huge session small, by cutting its later excerpts shorter.
#[derive(Default)]
pub(crate) struct ExcerptBudget {
    spent: usize,
}

impl ExcerptBudget {
    pub fn fit(&mut self, excerpt: &mut String) {
        let is_cut = self.spent > FULL_EXCERPTS_BYTES && excerpt.len() > SHORT_EXCERPT_BYTES;
        // A copy has no spare capacity, and shrinking in place would leave gaps in the heap.
        if is_cut {
            let end = excerpt.floor_char_boundary(SHORT_EXCERPT_BYTES - '…'.len_utf8());
            *excerpt = [&excerpt[..end], "…"].concat();
        } else if excerpt.capacity() > excerpt.len() {
            *excerpt = excerpt.as_str().to_owned();
        }
        self.spent += excerpt.len();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn an_excerpt_is_the_start_of_the_words_with_one_space_between(
            text in "[ \n]{0,2}(ab?c? ?){0,130}[a é\n\u{0}\u{7f}\u{a0}]{0,150}",
        ) {
            let words = text.split(|c: char| c.is_whitespace() || c.is_control());
            let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            let expected = match line.chars().nth(MAX_EXCERPT_CHARS) {
                Some(_) => line.chars().take(MAX_EXCERPT_CHARS - 1).chain(['…']).collect(),
                None => line,
            };
            prop_assert_eq!(excerpt(&text), expected);
        }
    }

    #[test]
    fn an_excerpt_is_one_printable_line() {
        assert_eq!(excerpt("\n no\0such \r\n\u{1b}[2Jfile "), "no such [2Jfile");
    }

    #[test]
    fn only_text_past_the_limit_is_cut() {
        let fits = "é".repeat(MAX_EXCERPT_CHARS);
        assert_eq!(excerpt(&fits), fits);
        assert_eq!(excerpt(&format!("{fits} \n")), fits);
        assert_eq!(excerpt(&format!("{fits}é")), "é".repeat(MAX_EXCERPT_CHARS - 1) + "…");
    }
}
