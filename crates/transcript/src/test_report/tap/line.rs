//! What one line of TAP says.

use muster_protocol::Outcome;
use regex::regex;

pub(super) enum Line<'a> {
    Version,
    Plan(usize),
    Point(Point),
    BailOut(&'a str),
    /// The announcement of a subtest, with its name.
    Subtest(&'a str),
    Comment(&'a str),
    /// Anything else, such as a test's own output.
    Other,
}

/// An `ok` or a `not ok`.
pub(super) struct Point {
    pub number: Option<usize>,
    pub name: String,
    pub outcome: Outcome,
    pub is_todo: bool,
    pub is_suite: bool,
    pub message: String,
    pub seconds: Option<f64>,
}

impl<'a> Line<'a> {
    /// Reads a line that has been trimmed.
    pub fn parse(text: &'a str) -> Self {
        let version_line = regex!(r"(?i)^K?TAP version [0-9]+$");
        let plan_line = regex!(r"^1\.\.([0-9]+)\s*(?:#|$)");
        let bail_out = regex!(r"(?i)^bail out!\s*");

        if let Some(point) = Point::parse(text) {
            Self::Point(point)
        } else if let Some(comment) = text.strip_prefix('#').map(str::trim_start) {
            match comment.strip_prefix("Subtest") {
                Some(name) => Self::Subtest(name.trim_start_matches([':', ' '])),
                None => Self::Comment(comment),
            }
        } else if let Some(plan) = plan_line.captures(text) {
            Self::Plan(plan[1].parse().unwrap_or(usize::MAX))
        } else if let Some(words) = bail_out.find(text) {
            Self::BailOut(&text[words.end()..])
        } else if version_line.is_match(text) {
            Self::Version
        } else {
            Self::Other
        }
    }
}

impl Point {
    fn parse(text: &str) -> Option<Self> {
        let opening = regex!(r"^(not\s+)?ok(?:\s+([0-9]+))?(?:\s*[-–—]\s*|\s+|$)");
        let start = opening.captures(text)?;

        let timing = regex!(r"(?:^|\s)# time=([0-9.]+)(m?)s$");
        let directive_mark = regex!(r"(?i)(?:^|\s)#\s*(?:(todo)(?:[:\s]|$)|skip\S*)\s*");

        let mut name = &text[start.get_match().end()..];
        let mut seconds = None;
        if let Some(time) = timing.captures(name) {
            let per_second = if time[2].is_empty() { 1.0 } else { 1000.0 };
            seconds = time[1].parse().ok().map(|time: f64| time / per_second);
            name = &name[..time.get_match().start()];
        }

        let directive = directive_mark.captures(name);
        let is_todo = directive.as_ref().is_some_and(|directive| directive.get(1).is_some());
        let (name, reason) = match directive.as_ref().map(regex::Captures::get_match) {
            Some(directive) => (&name[..directive.start()], &name[directive.end()..]),
            None => (name, ""),
        };
        let outcome = if start.get(1).is_some() && !is_todo {
            Outcome::Failed
        } else if directive.is_some() {
            Outcome::Skipped
        } else {
            Outcome::Passed
        };
        Some(Self {
            number: start.get(2).and_then(|number| number.as_str().parse().ok()),
            name: unescape(name),
            outcome,
            is_todo,
            is_suite: false,
            message: unescape(reason),
            seconds,
        })
    }
}

pub(super) fn unescape(text: &str) -> String {
    let escape = regex!(r"\\([\\#])");
    escape.replace_all(text.trim(), "$1").into_owned()
}
