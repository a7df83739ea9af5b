//! A model call that has ended.

use std::time::{Duration, Instant};

use hyper::{HeaderMap, StatusCode};
use muster_transcript::Trouble;

use crate::{answer::Answer, dialect::Dialect};

/// Nothing in it is redacted yet.
pub(crate) struct Exchange {
    pub dialect: Dialect,
    pub credentials: HeaderMap,
    /// As it was sent, unless it was too large to keep.
    pub request: Option<Vec<u8>>,
    /// As far as it came, if it could be read.
    pub answer: Option<Answer>,
    pub outcome: Outcome,
    pub timing: Timing,
}

/// How the passing of its bytes ended.
pub(crate) enum End {
    Whole,
    Dropped,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Answered,
    /// The agent hung up, or its action ended first.
    Dropped,
    /// For what the request held. The status, then the server's words.
    Refused(String),
    /// `what` follows "the model server".
    Failed {
        what: String,
        remedy: &'static str,
    },
}

const SEE_ITS_LOG: &str = "see that it is running, and look at its log";

impl End {
    pub fn unanswered(self) -> Outcome {
        match self {
            Self::Dropped => Outcome::Dropped,
            Self::Whole => Outcome::failed("ended its answer before it was complete".to_owned()),
            Self::Failed(what) => Outcome::failed(what),
        }
    }
}

impl Outcome {
    pub fn failed(what: String) -> Self {
        Self::Failed { what, remedy: SEE_ITS_LOG }
    }

    /// For an error with this status. In a stream that began well, the status is 200.
    pub fn of_error(status: StatusCode, words: &str) -> Self {
        let is_of_content =
            || matches!(Trouble::of(words), Trouble::Overflow | Trouble::UnparsableCall);
        let code = status.as_u16();
        if matches!(code, 400 | 413 | 422) || matches!(code, 200 | 500) && is_of_content() {
            return Self::Refused(format!("{code} {words}"));
        }
        let mut what = match (code, status.canonical_reason()) {
            (200, _) => "reported an error".to_owned(),
            (_, Some(reason)) => format!("answered {code} {reason}"),
            (_, None) => format!("answered {code}"),
        };
        if !words.trim().is_empty() {
            what += &format!(" ({})", words.trim());
        }
        let remedy = match code {
            401 | 403 => "give the agent the server's key",
            404 | 405 => "check the agent's upstream and the model's name",
            429 | 529 => "give it less to do at once",
            _ => SEE_ITS_LOG,
        };
        Self::Failed { what, remedy }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub began: Instant,
    /// When its first and its latest token came, in a stream that could be read.
    pub tokens: Option<(Instant, Instant)>,
    /// The latest sign that the model was at work. Headers and keep-alives are none.
    pub heard: Option<Instant>,
    /// For such a sign.
    pub longest_wait: Duration,
    pub ended: Instant,
}

impl Timing {
    pub fn begun(now: Instant) -> Self {
        Self { began: now, tokens: None, heard: None, longest_wait: Duration::ZERO, ended: now }
    }

    pub fn hear(&mut self, now: Instant) {
        self.longest_wait = self.longest_wait.max(now - self.heard.unwrap_or(self.began));
        self.heard = Some(now);
    }

    pub fn token(&mut self, now: Instant) {
        self.hear(now);
        self.tokens = Some((self.tokens.map_or(now, |(first, _)| first), now));
    }
}
