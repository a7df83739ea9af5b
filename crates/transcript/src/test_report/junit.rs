//! JUnit XML, in the dialects of the common test tools.

mod mark;

use std::io::BufRead;

use muster_protocol::Outcome;

use self::mark::Mark;
use super::{
    Case, Error,
    cases::{Cases, extend, label, nest},
    xml::{self, Element, Node},
};
use crate::encoding::is_padding;

/// The name of the case that stands for a failure outside any case.
const SUITE_FAILURE: &str = "(suite)";

/// The class that node:test gives every case.
const NODE_CLASS: &str = "test";

/// With more text than this before it, XML is part of a log.
const MAX_PREAMBLE_BYTES: usize = 256;

const ZEROS: &str = "part of the report is overwritten with zeros";

pub(super) fn sniff(start: &str) -> bool {
    let start = start.trim_start_matches(is_padding);
    let (preamble, mut rest) = start.split_at(start.find('<').unwrap_or(0));
    let is_torn = !preamble.is_empty();
    let ends_its_line = preamble.trim_end_matches([' ', '\t']).ends_with(['\n', '\r', '\0', '>']);
    if is_torn && (preamble.len() > MAX_PREAMBLE_BYTES || !ends_its_line) {
        return false;
    }

    // A parser would stop at the first fault, and a corrupt report must be recognised too.
    while rest.starts_with("<?") || rest.starts_with("<!") {
        let end = if rest.starts_with("<!--") { "-->" } else { ">" };
        let after = rest.split_once(end).map_or("", |(_, after)| after);
        rest = after.find('<').map_or("", |next| &after[next..]);
    }
    let tag = rest.strip_prefix('<').unwrap_or_default();
    let name = tag.split(|c| is_padding(c) || c == '>' || c == '/').next().unwrap_or_default();
    let name = name.rsplit(':').next().unwrap_or_default();
    matches!(name, "testsuites" | "testsuite") || (is_torn && name == "testcase")
}

pub(super) fn read(text: impl BufRead) -> Result<Vec<Case>, Error> {
    let mut reader = Reader::default();
    xml::for_each(text, |node| {
        match node {
            Node::Open(element) => reader.open(&element)?,
            Node::Close => reader.close()?,
            Node::Text(text) => reader.text(&text),
            Node::Comment(text) => reader.comment(&text),
            Node::Zeros => reader.cases.doubt(ZEROS),
        }
        Ok(())
    })?;
    reader.finish()
}

/// An element that is not yet closed.
enum Open {
    Suite(Suite),
    Case(Case, Mark),
    Result(Mark, Message),
    Other,
}

struct Suite {
    path: String,
    /// Set if its header counts a failure: how much trouble the report had shown before it.
    owes_trouble: Option<usize>,
}

enum Message {
    Attribute(String),
    Body(String),
}

#[derive(Default)]
struct Reader {
    open: Vec<Open>,
    cases: Cases,
    troubles: usize,
    /// Whether a header counts a failure that nothing below it shows.
    header_disagrees: bool,
    comment_counts_failure: bool,
}

impl Reader {
    fn open(&mut self, element: &Element) -> Result<(), Error> {
        let open = match (element.name.as_str(), self.open.last()) {
            ("testsuites", None) => Open::Suite(self.suite(element, "")),
            ("testsuites" | "testsuite", _) => {
                Open::Suite(self.suite(element, element.get("name").unwrap_or_default()))
            }
            (root, None) => return Err(Error::NotJunit { root: label(root) }),
            ("testcase", _) => Open::Case(self.case(element), Mark::of_case(element)),
            (_, Some(Open::Suite(_) | Open::Case(..))) => match Mark::of_child(element) {
                Some(mark) => Open::Result(mark, Message::of(element)),
                None => Open::Other,
            },
            _ => Open::Other,
        };
        self.open.push(open);
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        match self.open.pop() {
            Some(Open::Suite(suite)) => {
                self.header_disagrees |= suite.owes_trouble == Some(self.troubles);
            }
            Some(Open::Case(mut case, mark)) => {
                self.troubles += usize::from(mark.is_trouble());
                case.outcome = mark.outcome();
                if mark == Mark::Flaky {
                    case.message = Some(match case.message {
                        Some(message) => format!("passed on a retry, after: {message}"),
                        None => "passed on a retry".to_owned(),
                    });
                }
                self.cases.push(case)?;
            }
            Some(Open::Result(mark, Message::Attribute(text) | Message::Body(text))) => {
                self.result(mark, Some(text).filter(|text| !text.is_empty()))?;
            }
            Some(Open::Other) | None => {}
        }
        Ok(())
    }

    fn result(&mut self, mark: Mark, message: Option<String>) -> Result<(), Error> {
        match self.open.last_mut() {
            Some(Open::Case(case, so_far))
                if mark > *so_far || (mark == *so_far && case.message.is_none()) =>
            {
                (*so_far, case.message) = (mark, message);
            }
            Some(Open::Suite(suite)) if mark.outcome() == Outcome::Failed => {
                self.troubles += 1;
                self.cases.push(Case {
                    suite: suite.path.clone(),
                    name: SUITE_FAILURE.to_owned(),
                    outcome: Outcome::Failed,
                    message,
                    seconds: None,
                })?;
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let is_between_tags = matches!(self.open.last(), Some(Open::Suite(_) | Open::Case(..)));
        if is_between_tags && text.contains('\0') {
            self.cases.doubt(ZEROS);
        }
        let result = self.open.iter_mut().rfind(|open| !matches!(open, Open::Other));
        if let Some(Open::Result(_, Message::Body(body))) = result {
            extend(body, text);
        }
    }

    /// node:test writes its totals as comments, and shows a test that failed after its subtests
    /// had passed nowhere else.
    fn comment(&mut self, text: &str) {
        if let Some(("fail" | "cancelled", count)) = text.trim().split_once(' ') {
            self.comment_counts_failure |= is_positive(count);
        }
    }

    /// Totals are never counted, but a report that contradicts itself has proven nothing.
    fn finish(mut self) -> Result<Vec<Case>, Error> {
        let cases = self.cases.since(0);
        let none_failed = cases.iter().all(|case| case.outcome != Outcome::Failed);
        if (self.header_disagrees || self.comment_counts_failure)
            && none_failed
            && !cases.is_empty()
        {
            self.cases.doubt("the report's totals count a failure that none of its tests shows");
        }
        self.cases.finish()
    }

    fn path(&self) -> &str {
        let path = self.open.iter().rev().find_map(|open| match open {
            Open::Suite(suite) => Some(suite.path.as_str()),
            _ => None,
        });
        path.unwrap_or_default()
    }

    fn suite(&self, element: &Element, name: &str) -> Suite {
        let counts_failure =
            ["failures", "errors"].iter().filter_map(|name| element.get(name)).any(is_positive);
        Suite {
            path: nest(self.path(), name),
            owes_trouble: counts_failure.then_some(self.troubles),
        }
    }

    fn case(&self, element: &Element) -> Case {
        let (path, name) = (self.path(), element.get("name").unwrap_or("(unnamed)"));
        let (suite, name) = match element.get("classname") {
            // node:test escapes quotes twice.
            Some(NODE_CLASS) => (path.replace("&quot;", "\""), name.replace("&quot;", "\"")),
            Some(class) if class != name && path.rsplit(" > ").next() != Some(class) => {
                (nest(path, class), name.to_owned())
            }
            _ => (path.to_owned(), name.to_owned()),
        };
        let seconds = element.get("time").and_then(seconds);
        Case { suite, name, outcome: Outcome::Passed, message: None, seconds }
    }
}

impl Message {
    fn of(element: &Element) -> Self {
        match element.get("message") {
            // What node:test writes for a skip or a TODO that gives no reason.
            Some("true") if element.name == "skipped" => Self::Body(String::new()),
            Some(message) => Self::Attribute(message.to_owned()),
            None => Self::Body(String::new()),
        }
    }
}

fn is_positive(count: &str) -> bool {
    count.parse::<u64>().is_ok_and(|count| count > 0)
}

/// Java and .NET tools write numbers in the host's locale: `1,234.5` or `0,25`.
fn seconds(time: &str) -> Option<f64> {
    time.replace(',', if time.contains('.') { "" } else { "." }).parse().ok()
}
