//! The exit codes that scripts rely on.

use std::process::ExitCode;

use muster_protocol::Verdict;

use crate::{ops::Error, store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    BadInput = 2,
    Inconclusive = 3,
    /// Muster itself could not work.
    Broken = 4,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Option<Verdict>> for Exit {
    fn from(verdict: Option<Verdict>) -> Self {
        match verdict {
            Some(Verdict::Qualified) => Self::Success,
            Some(Verdict::Failed) => Self::Failed,
            Some(Verdict::Inconclusive) | None => Self::Inconclusive,
        }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Input(_) | Error::Missing(_) | Error::Open(store::OpenError::Url) => {
                Self::BadInput
            }
            Error::Conflict(_) => Self::Failed,
            Error::Interrupted => Self::Inconclusive,
            _ => Self::Broken,
        }
    }
}
