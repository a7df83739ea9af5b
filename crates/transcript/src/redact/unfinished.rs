//! Redacts a line whose end is still to come, and which may therefore stop in the middle of a secret.

use regex::regex;

use super::{Redactor, wide::Narrowed};

impl Redactor {
    /// As much of it as is no part of a secret, however it goes on.
    pub fn unfinished_line(&self, line: &str) -> String {
        let mut seen = Narrowed::of(line.as_bytes()).map_or_else(|| line.into(), |it| it.text);
        // Even a whole value may be only the start of another.
        let value = self.beginnings.as_ref().and_then(|beginnings| beginnings.first_start(&seen));
        seen.truncate(value.unwrap_or(seen.len()));
        let mut text = self.text(&String::from_utf8_lossy(&seen));

        // A token has no space, so only the last word can be the start of one.
        let word = text.rsplit(|c: char| c.is_ascii_whitespace()).next().unwrap_or_default();
        let before = text.len() - word.len();
        let is_prose_or_figure = regex!(r"^(?:[A-Z]?[a-z]*[.…!?:,]*|[^A-Za-z]*)$").is_match(word);
        if !is_prose_or_figure || regex!("[Bb]earer +$").is_match(&text[..before]) {
            text.truncate(before);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_progress_looks_like_is_shown() {
        let redactor =
            Redactor::new(["correct horse", "/x9aaaabbbb", "a-long-key"].map(Into::into));
        for line in ["Loading", "Loading the model...", "tests/a.py ....", "[###   ] 45%"] {
            assert_eq!(redactor.unfinished_line(line), line);
        }
    }

    #[test]
    fn no_start_of_a_line_shows_more_than_the_name_of_its_kind_of_secret() {
        let values = ["correct horse battery", "swordfish", "swordfish and chips", "my pä ss word"];
        let redactor = Redactor::new(values.map(Into::into));
        let token = format!("ghp_{}", "a1".repeat(18));
        for (secret, harmless) in [
            ("correct horse battery", ""),
            ("correct%20horse%20battery", ""),
            ("\x1b[1;31mcor\x1b[0mrect horse battery", "\x1b[1;31"),
            ("c\0o\0r\0r\0e\0c\0t\0 \0h\0o\0r\0s\0e\0", ""),
            ("swordfish and chips", ""),
            ("my p\\u00e4 ss word", ""),
            (&token, "ghp"),
            ("Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer "),
            ("https://me:hunter@example.com", "https:"),
        ] {
            for end in 0..secret.len() {
                let shown = redactor.unfinished_line(&format!("got {}", &secret[..end]));
                let shown = shown["got ".len()..].trim_end_matches(super::super::REDACTED);
                assert!(harmless.starts_with(shown), "{shown:?} of {secret}");
            }
        }
    }
}
