//! Follows a job's output, of which each look gives the whole end.

use muster_protocol::wire::LiveOutput;

/// How much of one job's output has been shown.
#[derive(Default)]
pub(super) struct Shown(u64);

impl Shown {
    /// How many bytes went by unseen, and the new lines. An unfinished line waits, unless `is_last`.
    pub fn advance<'a>(
        &mut self,
        LiveOutput { start, text, .. }: &'a LiveOutput,
        is_last: bool,
    ) -> (u64, &'a str) {
        let skipped = start.saturating_sub(self.0);
        let from =
            text.ceil_char_boundary(self.0.saturating_sub(*start).try_into().unwrap_or(usize::MAX));
        let new = &text[from..];
        let whole =
            if is_last { new.len() } else { new.rfind(['\n', '\r']).map_or(0, |end| end + 1) };
        self.0 = self.0.max(start.saturating_add((from + whole) as u64));
        (skipped, &new[..whole])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_shown_once_and_a_gap_is_counted() {
        let mut shown = Shown::default();
        for (start, text, is_last, expected) in [
            (0, "one\ntw", false, (0, "one\n")),
            (2, "e\ntwo\n", false, (0, "two\n")),
            (2, "e\ntwo\n", false, (0, "")),
            (20, "nine\nten", true, (12, "nine\nten")),
            (0, "", true, (0, "")),
        ] {
            let output = LiveOutput { start, text: text.into(), ..LiveOutput::default() };
            assert_eq!(shown.advance(&output, is_last), expected);
        }
    }
}
