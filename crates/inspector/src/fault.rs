//! The ways in which work on a page ends without any step failing.

use muster_protocol::browser::InvalidPlan;

use crate::{
    Error, ErrorCode, devtools,
    page::PAGE_TIMEOUT,
    watch::{LOOP_WINDOW, MAX_PAGE_LOADS},
};

#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error(transparent)]
    Page(#[from] Fault),
    #[error(transparent)]
    Browser(#[from] Error),
}

/// The fault of the site or of its plan, and not of the browser.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the plan is not valid: {0}")]
    InvalidPlan(InvalidPlan),
    #[error("the set-up is not valid: {0}")]
    InvalidSetup(InvalidPlan),
    #[error("{url} could not be reached: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("the set-up failed: its {0}")]
    Setup(String),
    #[error(
        "the page did not load within {} seconds; look for a script or a request that never ends",
        PAGE_TIMEOUT.as_secs()
    )]
    NeverLoaded,
    #[error(
        "the page stopped responding for {} seconds{}; look for a script that never ends",
        PAGE_TIMEOUT.as_secs(),
        step.map(|index| format!(" in step {}", index + 1)).unwrap_or_default()
    )]
    Hung { step: Option<usize> },
    #[error(
        "the page keeps reloading: it loaded more than {MAX_PAGE_LOADS} times in {} seconds",
        LOOP_WINDOW.as_secs()
    )]
    ReloadLoop,
    #[error("the page crashed its tab; look for a script that uses more and more memory")]
    Crashed,
    #[error("the page closed its own tab")]
    Closed,
    #[error("the page could not be measured: {0}")]
    Unmeasurable(String),
}

impl Fault {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::InvalidPlan(_) | Self::InvalidSetup(_) => ErrorCode::InvalidRequest,
            Self::NeverLoaded | Self::Hung { .. } | Self::ReloadLoop => ErrorCode::Timeout,
            Self::Setup(_) => ErrorCode::SetupFailed,
            Self::Crashed | Self::Closed | Self::Unmeasurable(_) => ErrorCode::Unavailable,
            Self::Unreachable { .. } => ErrorCode::Unreachable,
        }
    }
}

impl From<devtools::Error> for Error {
    fn from(error: devtools::Error) -> Self {
        Self::Browser(error.to_string())
    }
}

impl From<devtools::Error> for Interruption {
    fn from(error: devtools::Error) -> Self {
        Self::Browser(error.into())
    }
}
