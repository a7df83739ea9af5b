//! JUnit and TAP reports, read down to the test case.
//!
//! Every case has one outcome, and totals are counted from the cases alone. A report that shows
//! signs of an unfinished run always holds a failed case.

mod cases;
mod junit;
mod tap;
#[cfg(test)]
mod tests;
mod xml;

use std::{
    fmt,
    io::{self, Read},
    ops::AddAssign,
};

use muster_protocol::{Outcome, prose, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::encoding;

/// A larger report is refused.
pub const MAX_REPORT_BYTES: u64 = 64 << 20;

/// A report with more cases is refused.
const MAX_CASES: usize = 200_000;

/// A report whose elements or subtests nest more deeply is refused.
pub const MAX_DEPTH: usize = 64;

/// How much of a report is looked at to tell JUnit from TAP.
const TELLING_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct TestReport {
    pub format: Format,
    /// Never empty, and no two have the same suite and name.
    pub cases: Vec<Case>,
}

words! {
    Format {
        Junit = "junit",
        Tap = "tap",
    }
}

/// One test. Its texts are each one printable line of bounded length.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The suites around it, outermost first, joined by " > ".
    pub suite: String,
    pub name: String,
    /// Passed, failed or skipped.
    pub outcome: Outcome,
    pub message: Option<String>,
    pub seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TestCounts")]
pub struct Totals {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the report could not be read: {0}")]
    Io(#[from] io::Error),
    #[error("the report is neither JUnit XML nor TAP; have the test tool write one of those")]
    UnknownFormat,
    #[error(
        "the report is XML but not JUnit: its root is <{root}>, not <testsuites> or <testsuite>; \
         have the test tool write JUnit"
    )]
    NotJunit { root: String },
    #[error("line {line}: the report is not valid XML: {cause}; have the test tool write it again")]
    InvalidXml { line: u64, cause: String },
    #[error("the report holds no tests; check that the test tool found some to run")]
    NoTests,
    #[error("the report is larger than the limit of {} MiB; split it", MAX_REPORT_BYTES >> 20)]
    TooLarge,
    #[error("the report has more than the limit of {MAX_CASES} tests; split it")]
    TooManyCases,
    #[error("the report nests deeper than the limit of {MAX_DEPTH} levels; flatten its suites")]
    TooDeep,
}

impl TestReport {
    pub fn totals(&self) -> Totals {
        let mut totals = Totals { total: self.cases.len(), ..Totals::default() };
        for case in &self.cases {
            match case.outcome {
                Outcome::Passed => totals.passed += 1,
                Outcome::Skipped => totals.skipped += 1,
                _ => totals.failed += 1,
            }
        }
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { passed, failed, skipped, .. }, tests) =
            (self, prose::count(self.total, "test"));
        write!(f, "{tests} ({passed} passed, {failed} failed, {skipped} skipped)")
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

/// Whether a file that starts this way is meant to be a report, sound or not.
pub fn sniff(start: &[u8]) -> bool {
    let start = encoding::transcoded(start).unwrap_or_default();
    let start = encoding::decode(&start);
    junit::sniff(&start) || tap::sniff(&start)
}

/// Reads an uncompressed report of either format. It is buffered here.
pub fn read(plain: impl Read) -> Result<TestReport, Error> {
    let mut plain = plain.take(MAX_REPORT_BYTES + 1);
    let report = parse(&mut plain);
    // To a parser the limit looks like the end of the file, so what it made of that is void.
    if plain.limit() == 0 { Err(Error::TooLarge) } else { report }
}

fn parse(plain: impl Read) -> Result<TestReport, Error> {
    let mut text = encoding::transcode(plain)?;
    let mut start = Vec::new();
    text.by_ref().take(TELLING_BYTES).read_to_end(&mut start)?;
    let whole = io::BufReader::new(start.as_slice().chain(text));

    let start = encoding::decode(&start);
    if start.trim().is_empty() {
        Err(Error::NoTests)
    } else if start.trim_start().starts_with('<') || junit::sniff(&start) {
        Ok(TestReport { format: Format::Junit, cases: junit::read(whole)? })
    } else {
        Ok(TestReport { format: Format::Tap, cases: tap::read(whole)? })
    }
}
