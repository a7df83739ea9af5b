//! Redacts a line whose end is still to come, and which may therefore stop in the middle of a secret.

use regex::regex;

use super::Redactor;

impl Redactor {
    /// As much of it as is no part of a secret, however it goes on.
    pub fn unfinished_line(&self, line: &str) -> String {
        // Words cannot be told apart in UTF-16.
        let mut text = if line.contains('\0') { String::new() } else { self.text(line) };
        let values = self.beginnings.iter().filter_map(|beginning| start_of(beginning, &text));
        text.truncate(values.min().unwrap_or(text.len()));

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

/// Where the text has a value's `beginning`, or ends within that.
fn start_of(beginning: &str, text: &str) -> Option<usize> {
    let mut lengths = (1..beginning.len()).rev();
    text.find(beginning).or_else(|| {
        lengths.find(|&length| text.ends_with(&beginning[..length])).map(|it| text.len() - it)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_progress_looks_like_is_shown() {
        let redactor = Redactor::new(["correct horse battery".to_owned()]);
        for line in ["Loading", "Loading the model...", "tests/a.py ....", "[###   ] 45%"] {
            assert_eq!(redactor.unfinished_line(line), line);
        }
    }

    #[test]
    fn no_start_of_a_line_shows_more_than_the_name_of_its_kind_of_secret() {
        let redactor = Redactor::new(["correct horse battery".to_owned()]);
        let token = format!("ghp_{}", "a1".repeat(18));
        for (secret, harmless) in [
            ("correct horse battery", ""),
            ("correct%20horse%20battery", ""),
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
