//! Muster's vocabulary. Each word is spelled the same in JSON, in SQL and on the screen.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The scenario name under which a host's deployment is recorded.
pub const DEPLOY: &str = "deploy";

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid {kind}")]
pub struct UnknownWord {
    kind: &'static str,
    text: String,
}

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$word_doc:meta])* $word:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$word_doc])* #[serde(rename = $text)] $word,)+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$word => $text,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(text: &str) -> Result<Self, UnknownWord> {
                match text {
                    $($text => Ok(Self::$word),)+
                    _ => Err(UnknownWord { kind: stringify!($name), text: text.to_owned() }),
                }
            }
        }
    };
}

words! {
    /// How an attempt or a cell ended.
    Outcome {
        Passed = "passed",
        /// The product's fault.
        Failed = "failed",
        /// Not run, because something that it depends on did not pass.
        Blocked = "blocked",
        /// The host's fault or Muster's. It says nothing about the commit.
        Error = "error",
        /// Does not apply here.
        Skipped = "skipped",
        Cancelled = "cancelled",
    }
}

words! {
    /// What a finished round says about its commit.
    Verdict {
        Qualified = "qualified",
        Failed = "failed",
        Inconclusive = "inconclusive",
    }
}

words! {
    RoundState {
        Queued = "queued",
        Running = "running",
        Finished = "finished",
        Cancelled = "cancelled",
    }
}

impl RoundState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Finished | Self::Cancelled)
    }
}

words! {
    /// What a token is good for.
    Role {
        /// Its host's jobs.
        Host = "host",
        /// Reading results.
        Viewer = "viewer",
        /// That, and starting and stopping work.
        Operator = "operator",
    }
}

words! {
    /// What started a round.
    Trigger {
        PullRequest = "pull_request",
        Manual = "manual",
        Schedule = "schedule",
    }
}

words! {
    /// What kind of trouble a finding is.
    Class {
        /// The pass rate fell, in this round or in an earlier one that is not yet mended.
        Regression = "regression",
        /// Keeps failing, and has no baseline in which it passed.
        Failing = "failing",
        /// Failed and also passed, at a rate that its history, if any, explains.
        Flaky = "flaky",
        /// A change fails the same way as its base.
        Inherited = "inherited",
        /// The config excuses exactly this failure.
        Known = "known",
        /// The reruns allowed did not settle it.
        Undecided = "undecided",
        /// A host could not do its work.
        Host = "host",
    }
}

words! {
    /// What Muster has made of a pull request's head.
    PullState {
        /// Not looked at yet.
        New = "new",
        /// A draft, or left out by a label.
        Ignored = "ignored",
        /// It waits for a maintainer's approval.
        Held = "held",
        Running = "running",
        Judged = "judged",
        Cancelled = "cancelled",
        Conflicting = "conflicting",
        /// It changes no file that the config watches.
        Unaffected = "unaffected",
        /// No round could be made of it.
        Refused = "refused",
        Closed = "closed",
    }
}

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub i64);

        impl From<i64> for $name {
            fn from(number: i64) -> Self {
                Self(number)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number! {
    /// Rounds are numbered from 1.
    RoundNumber
}

number! {
    /// One scenario's run inside a job.
    AttemptId
}

impl RoundNumber {
    pub const MAX: Self = Self(i64::MAX);
}

number! {
    /// One run of one chain on one host. A job is leased at most once; a retry is a new job.
    JobId
}

/// A full git commit hash in lower case, and so safe as a file name or an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = "^([0-9a-f]{40}|[0-9a-f]{64})$"))]
pub struct Commit(String);

impl Commit {
    /// The shortest abbreviation that git prints by default.
    const ABBREVIATED: usize = 7;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        Self::abbreviate(&self.0)
    }

    /// Shortens a hash, but leaves alone whatever else imported history calls a commit.
    pub fn abbreviate(text: &str) -> &str {
        let is_hash =
            text.len() > Self::ABBREVIATED && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash { &text[..Self::ABBREVIATED] } else { text }
    }

    /// Whether `text` holds this hash, whole or abbreviated, and not as part of another hash.
    pub fn is_named_in(&self, text: &str) -> bool {
        text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| {
            run.len() >= Self::ABBREVIATED && self.0.starts_with(&run.to_ascii_lowercase())
        })
    }
}

impl TryFrom<String> for Commit {
    type Error = UnknownWord;

    fn try_from(text: String) -> Result<Self, UnknownWord> {
        let is_hash = matches!(text.len(), 40 | 64)
            && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_hash { Ok(Self(text)) } else { Err(UnknownWord { kind: "Commit", text }) }
    }
}

impl FromStr for Commit {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &str = "9c1e07b5a2d34f6e8b7a90c1d2e3f405162738ab";

    #[test]
    fn a_commit_is_a_full_hash_and_nothing_else() {
        assert_eq!(HASH.parse::<Commit>().unwrap().short(), "9c1e07b");
        for text in ["9c1e07b", "../../etc", &HASH.to_uppercase(), ""] {
            assert!(text.parse::<Commit>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_commit_is_recognised_whole_or_abbreviated() {
        let commit: Commit = HASH.parse().unwrap();
        for text in [HASH, "app 1.2 (9c1e07b)", "v1.2-14-g9c1e07b5a2", "9C1E07B\n"] {
            assert!(commit.is_named_in(text), "{text}");
        }
        for text in ["9c1e07", "9c1e07bfff", "ff9c1e07b5", "unknown", ""] {
            assert!(!commit.is_named_in(text), "{text}");
        }
    }
}
