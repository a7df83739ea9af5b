//! Builds a shell line, following its quotes so that a variable expands to exactly one word.
//!
//! This is no shell parser. Where it misjudges the quoting (in a here-document, say), the command
//! sees stray quotes or split words, but the value is still never run.

#[derive(Clone, Copy, PartialEq)]
enum ShellContext {
    Single,
    Double,
    Parentheses,
    Comment,
}

#[derive(Default)]
pub(super) struct Line {
    text: String,
    open: Vec<ShellContext>,
}

impl Line {
    pub(super) fn push_text(&mut self, text: &str) {
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            let previous = self.text.chars().next_back();
            self.text.push(c);
            match (self.open.last(), c) {
                (Some(ShellContext::Single), '\'')
                | (Some(ShellContext::Double), '"')
                | (Some(ShellContext::Parentheses), ')')
                | (Some(ShellContext::Comment), '\n') => drop(self.open.pop()),
                (Some(ShellContext::Single | ShellContext::Comment), _) => {}
                (_, '\\') => self.text.extend(chars.next()),
                (Some(ShellContext::Double), '(') if previous == Some('$') => {
                    self.open.push(ShellContext::Parentheses);
                }
                (Some(ShellContext::Double), _) => {}
                (_, '\'') => self.open.push(ShellContext::Single),
                (_, '"') => self.open.push(ShellContext::Double),
                (_, '(') => self.open.push(ShellContext::Parentheses),
                (_, '#') if previous.is_none_or(char::is_whitespace) => {
                    self.open.push(ShellContext::Comment);
                }
                _ => {}
            }
        }
    }

    pub(super) fn push_variable(&mut self, name: &str) {
        self.text += &match self.open.last() {
            Some(ShellContext::Double) => format!("${{{name}}}"),
            Some(ShellContext::Single) => format!("'\"${{{name}}}\"'"),
            _ => format!("\"${{{name}}}\""),
        };
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}
