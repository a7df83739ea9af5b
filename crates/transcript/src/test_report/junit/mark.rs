//! The ways in which JUnit's dialects say how a case went.

use muster_protocol::Outcome;

use crate::test_report::xml::Element;

/// What a report says of a case. Where it says several things, the last in this list wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Passed,
    /// Failed, and passed on a retry.
    Flaky,
    Skipped,
    /// A retry failed too.
    FailedAgain,
    Failed,
    /// Expected to fail.
    Todo,
}

impl Mark {
    pub fn of_child(element: &Element) -> Option<Self> {
        match element.name.as_str() {
            "flakyFailure" | "flakyError" => Some(Self::Flaky),
            "skipped" if element.get("type") == Some("todo") => Some(Self::Todo),
            "skipped" => Some(Self::Skipped),
            "rerunFailure" | "rerunError" => Some(Self::FailedAgain),
            "failure" | "error" => Some(Self::Failed),
            _ => None,
        }
    }

    /// Some tools say in an attribute, and nowhere else, that a case did not run or pass.
    pub fn of_case(element: &Element) -> Self {
        let of_word = |word: &str| match word.to_ascii_lowercase().as_str() {
            "disabled" | "ignored" | "notrun" | "pending" | "skip" | "skipped" | "suppressed" => {
                Self::Skipped
            }
            "aborted" | "error" | "errored" | "fail" | "failed" | "failure" | "timeout" => {
                Self::Failed
            }
            _ => Self::Passed,
        };
        let words = ["status", "result"].into_iter().filter_map(|name| element.get(name));
        words.map(of_word).max().unwrap_or(Self::Passed)
    }

    pub fn outcome(self) -> Outcome {
        match self {
            Self::Passed | Self::Flaky => Outcome::Passed,
            Self::Skipped | Self::Todo => Outcome::Skipped,
            Self::FailedAgain | Self::Failed => Outcome::Failed,
        }
    }

    /// Whether a header might count it as a failure.
    pub fn is_trouble(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped)
    }
}
