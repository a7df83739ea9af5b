//! Shortens a log's text to something safe to store and to print.

use std::mem;

/// The most characters kept of any one text, the closing ellipsis included.
pub const MAX_EXCERPT_CHARS: usize = 240;

/// Once a session's excerpts add up to this, the rest get [`SHORT_EXCERPT_BYTES`] each.
pub(crate) const FULL_EXCERPTS_BYTES: usize = 8 << 20;

pub(crate) const SHORT_EXCERPT_BYTES: usize = 56;

/// The start of `text` on one line. Control characters count as spaces, since Postgres refuses
/// NUL and terminals obey escapes.
pub(crate) fn excerpt(text: &str) -> String {
    let mut kept = String::with_capacity(text.len().min(MAX_EXCERPT_CHARS + '…'.len_utf8()));
    let (mut count, mut is_after_gap) = (0, false);
    for c in text.chars() {
        if !c.is_ascii_graphic() && (c.is_whitespace() || c.is_control()) {
            is_after_gap = count > 0;
            continue;
        }
        for c in mem::take(&mut is_after_gap).then_some(' ').into_iter().chain([c]) {
            if count == MAX_EXCERPT_CHARS {
                kept.pop();
                kept.push('…');
                return kept;
            }
            kept.push(c);
            count += 1;
        }
    }
    kept
}

/// Why something went wrong, in the log's words if it has any.
pub(crate) fn reason(words: &str, exit_code: Option<i64>) -> String {
    match (exit_code, excerpt(words).as_str()) {
        (Some(code), "") => format!("exit code {code}"),
        (Some(code), words) => excerpt(&format!("exit code {code}: {words}")),
        (None, "") => "no reason was logged".to_owned(),
        (None, words) => words.to_owned(),
    }
}

/// Keeps a huge session small, by cutting its later excerpts shorter.
#[derive(Default)]
pub(crate) struct Allowance {
    spent: usize,
}

impl Allowance {
    pub fn fit(&mut self, excerpt: &mut String) {
        let is_cut = self.spent > FULL_EXCERPTS_BYTES && excerpt.len() > SHORT_EXCERPT_BYTES;
        // A copy has no spare capacity, and shrinking in place would leave gaps in the heap.
        *excerpt = if is_cut {
            let end = excerpt.floor_char_boundary(SHORT_EXCERPT_BYTES - '…'.len_utf8());
            [&excerpt[..end], "…"].concat()
        } else {
            excerpt.as_str().to_owned()
        };
        self.spent += excerpt.len();
    }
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
