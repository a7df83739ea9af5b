//! Builds a shell line, following its quotes so that a variable expands to exactly one word.
//!
//! This is no shell parser. Where it misjudges the quoting (in a here-document, say), the command
//! sees stray quotes or split words, but the value is still never run.

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Single,
    Double,
    Parentheses,
    Comment,
}

#[derive(Default)]
pub(super) struct Line {
    text: String,
    open: Vec<Within>,
}

impl Line {
    pub(super) fn push_text(&mut self, text: &str) {
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            let previous = self.text.chars().next_back();
            self.text.push(c);
            match (self.open.last(), c) {
                (Some(Within::Single), '\'')
                | (Some(Within::Double), '"')
                | (Some(Within::Parentheses), ')')
                | (Some(Within::Comment), '\n') => drop(self.open.pop()),
                (Some(Within::Single | Within::Comment), _) => {}
                (_, '\\') => self.text.extend(chars.next()),
                (Some(Within::Double), '(') if previous == Some('$') => {
                    self.open.push(Within::Parentheses);
                }
                (Some(Within::Double), _) => {}
                (_, '\'') => self.open.push(Within::Single),
                (_, '"') => self.open.push(Within::Double),
                (_, '(') => self.open.push(Within::Parentheses),
                (_, '#') if previous.is_none_or(char::is_whitespace) => {
                    self.open.push(Within::Comment);
                }
                _ => {}
            }
        }
    }

    pub(super) fn push_variable(&mut self, name: &str) {
        self.text += &match self.open.last() {
            Some(Within::Double) => format!("${{{name}}}"),
            Some(Within::Single) => format!("'\"${{{name}}}\"'"),
            _ => format!("\"${{{name}}}\""),
        };
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}
