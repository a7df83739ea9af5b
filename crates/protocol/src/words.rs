//! Muster's vocabulary. Each word is spelled the same in JSON, in SQL and on the screen.

/// The scenario name under which a host's deployment is recorded.
pub const DEPLOY: &str = "deploy";

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid {kind}")]
pub struct UnknownWord {
    pub kind: &'static str,
    pub text: String,
}

/// Defines an enum whose every value has one spelling.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$word_doc:meta])* $word:ident = $text:literal,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$doc])*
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

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$word),)+
                    _ => Err($crate::UnknownWord { kind: stringify!($name), text: text.to_owned() }),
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
    BisectionState {
        Queued = "queued",
        Running = "running",
        Finished = "finished",
        Cancelled = "cancelled",
        /// The coordinator could not go on with it.
        Error = "error",
    }
}

impl BisectionState {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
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
        /// The last good commit now fails there too, so the host changed.
        Drift = "drift",
        /// A measure got worse, and the last good commit or the base is as it was.
        Costlier = "costlier",
        /// A measure got better.
        Cheaper = "cheaper",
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
