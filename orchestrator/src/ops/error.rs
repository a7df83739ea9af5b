//! Why an operation could not be done.

use std::io;

use muster_protocol::RoundNumber;

use crate::{
    engine::LocalHostError,
    git,
    model::{
        config::{Mistake, Mistakes},
        conflicts::Conflicts,
    },
    store,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] Mistakes),
    /// What was asked for is not there.
    #[error(transparent)]
    Missing(Mistakes),
    /// The config is right, but this machine lacks something that it calls for.
    #[error(transparent)]
    Unmet(Mistakes),
    /// A change cannot be merged. It is a result, and no fault of Muster's or of the asker's.
    #[error("{0}")]
    Conflict(Conflicts),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Open(#[from] store::OpenError),
    #[error(transparent)]
    Schema(#[from] store::schema::Error),
    #[error(transparent)]
    Storage(#[from] store::Ailment),
    #[error("the database failed: {0}")]
    Store(#[from] store::Error),
    #[error(transparent)]
    Git(git::Error),
    #[error(transparent)]
    LocalHost(#[from] LocalHostError),
    #[error(transparent)]
    Browser(#[from] muster_inspector::Error),
    /// Another program, or a remote coordinator, could not do its part.
    #[error("{0}")]
    Outside(String),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Self {
        Self::Input(mistake.into())
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::Unfit { cause, remedy } => Mistake::new(cause, remedy).into(),
            other => Self::Git(other),
        }
    }
}

impl Error {
    /// For `map_err`. The `action` follows "cannot".
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }

    pub fn missing(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Missing(Mistake::new(message, remedy).into())
    }

    pub fn no_round(number: RoundNumber) -> Self {
        Self::missing(format!("there is no round {number}"), "see the latest with `muster report`")
    }

    pub fn only_tried(number: RoundNumber) -> Self {
        Mistake::new(format!("round {number} was on a working tree"), "run `muster try` again")
            .into()
    }

    /// On one line, for a log or an answer.
    pub fn brief(&self) -> String {
        match self {
            Self::Input(mistakes) | Self::Missing(mistakes) | Self::Unmet(mistakes) => {
                mistakes.brief()
            }
            _ => self.to_string().replace('\n', "; "),
        }
    }
}
