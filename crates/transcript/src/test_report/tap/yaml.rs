//! The few facts that are taken from the YAML block below a test point.
//!
//! Test tools write these blocks by hand and often get YAML wrong, so they are not parsed as YAML.

use super::line::Point;
use crate::test_report::cases::extend;

pub(super) struct Block {
    pub indent: usize,
    /// Whether the lines that follow go on with the message.
    in_message: bool,
}

impl Block {
    pub fn new(indent: usize) -> Self {
        Self { indent, in_message: false }
    }

    /// Reads one trimmed line of the block.
    pub fn read(&mut self, indent: usize, text: &str, point: &mut Point) {
        if indent > self.indent {
            if self.in_message {
                extend(&mut point.message, &format!(" {text}"));
            }
            return;
        }
        let (key, value) = text.split_once(':').unwrap_or_default();
        let value = unquote(value.trim());
        self.in_message = matches!(key, "message" | "error") && point.message.is_empty();
        match key {
            "duration_ms" => point.seconds = value.parse().ok().map(|ms: f64| ms / 1000.0),
            "type" => point.is_suite = value == "suite",
            _ if self.in_message && !matches!(value, "|" | "|-" | "|+" | ">" | ">-" | ">+") => {
                extend(&mut point.message, value);
            }
            _ => {}
        }
    }
}

fn unquote(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or_else(|| inside('"')).unwrap_or(value)
}
