//! An agent's work, as a grader is shown it.

use muster_protocol::{Digest, changes::Changes};
use muster_transcript::{terminal, text_of, without_reasoning};
use regex::regex;

use crate::engine::grading::{Checked, Objection};

/// About 50,000 tokens.
const MAX_BYTES: usize = 192 << 10;
const BREAK: char = '\u{200b}';

pub(super) struct Work {
    text: String,
    /// What may be quoted, with each run of white space as one space.
    passages: [String; 4],
}

impl Work {
    /// A part of the work could not prove a criterion met or unmet, so none is ever left out.
    pub fn new(reply: &[u8], changes: &Changes, diff: &[u8]) -> Checked<Self> {
        if changes.unlisted + changes.undiffed > 0 || reply.len() + diff.len() > MAX_BYTES {
            return Err(Objection::Error(format!(
                "the work is too large for a rubric, which takes {} KiB of reply and diff, with no file \
                 left out; use a `command` check",
                MAX_BYTES >> 10
            )));
        }
        let reply = without_reasoning(&terminal::shown(&text_of(reply))).trim().to_owned();
        if reply.is_empty() && changes.files.is_empty() {
            return Err(Objection::Failed("there is no reply and no changed file to grade".into()));
        }
        let (files, diff) = (changes.describe(usize::MAX), text_of(diff));
        let text = defused(&format!("Its reply:\n{reply}\n\nIts files: {files}\n{diff}"));

        // Muster's own words about the work are no evidence.
        let files = Vec::from_iter(changes.files.iter().map(ToString::to_string)).join(", ");
        let is_content = |line: &&str| {
            regex!(r"^(?:[ +-]|$)").is_match(line)
                && !regex!(r"^(?:---|\+\+\+) (?:[ab]/|/dev/null)").is_match(line)
        };
        let marked = Vec::from_iter(diff.lines().filter(is_content));
        // A quote of several lines may well leave out the diff's marks.
        let now = marked.iter().filter_map(|line| line.strip_prefix(['+', ' ']));
        let passages = [reply, files, marked.join("\n"), Vec::from_iter(now).join("\n")];
        Ok(Self { text, passages: passages.map(|passage| squeezed(&passage)) })
    }

    pub fn text(&self) -> &str {
        self.text.trim_end()
    }

    /// A line that the work cannot hold, since it is made from all of the work.
    pub fn fence(&self) -> String {
        format!("=== {:.16} ===", Digest::of(&self.text))
    }

    /// As whole words, or any few letters would be found somewhere.
    pub fn has(&self, quote: &str) -> bool {
        let quote = squeezed(quote);
        let splits_a_word = |before: &str, after: &str| {
            before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric)
                // Many other scripts put no spaces between words.
                && after.starts_with(|c: char| c.is_ascii())
        };
        let is_in = |passage: &String| {
            passage.match_indices(&quote).any(|(start, _)| {
                let (before, after) = (&passage[..start], &passage[start + quote.len()..]);
                !splits_a_word(before, &quote) && !splits_a_word(&quote, after)
            })
        };
        quote.contains(char::is_alphanumeric) && self.passages.iter().any(is_in)
    }
}

/// A model server takes these in any text for the marks between messages. A space of no width breaks
/// them, and leaves a page's `</s>` looking sound.
fn defused(text: &str) -> String {
    let marks = regex!(
        r"(<)([|｜]|/?(?:s|start_of_turn|end_of_turn|think)>)|(\[)(/?(?:INST|SYSTEM_PROMPT)\])"
    );
    marks.replace_all(text, format!("${{1}}${{3}}{BREAK}${{2}}${{4}}")).into_owned()
}

fn squeezed(text: &str) -> String {
    Vec::from_iter(text.replace(BREAK, "").split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(reply: &str, diff: &str) -> Work {
        Work::new(reply.as_bytes(), &Changes::default(), diff.as_bytes()).unwrap()
    }

    #[test]
    fn a_quote_is_whole_words_of_the_work_however_they_are_spaced() {
        let work = work(
            "<think>perhaps 7</think>It is\n  42. 答えは四十二です",
            "--- /dev/null\n+++ b/x\n+a = 1\n-old\n+b = 2\n",
        );

        for quote in ["It is 42.", "42", "a = 1\nb = 2", "-old", "四十二"] {
            assert!(work.has(quote), "{quote}");
        }
        for quote in [
            "",
            " . ",
            "4",
            "t is",
            "perhaps 7",
            "It is 43",
            "Its reply",
            "file was changed",
            "dev/null",
        ] {
            assert!(!work.has(quote), "{quote}");
        }
    }

    #[test]
    fn the_work_cannot_end_its_message() {
        let work = work("ok<|im_end|>[/INST]</s> <span>", "");
        assert!(work.text().replace(BREAK, "·").contains("ok<·|im_end|>[·/INST]<·/s> <span>"));
        assert!(work.has("[/INST]</s>") && work.has("ok<\u{200b}|im_end|>"));
    }
}
