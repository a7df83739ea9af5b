//! The numbers by which rounds, jobs and attempts are known.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

impl RoundNumber {
    pub const MAX: Self = Self(i64::MAX);
}

number! {
    /// One scenario's run inside a job.
    AttemptId
}

number! {
    /// One run of one chain on one host. A job is leased at most once; a retry is a new job.
    JobId
}
