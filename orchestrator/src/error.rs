//! Why a command could not do its job, and the exit codes that scripts rely on.

use std::{io, process::ExitCode};

use annotate_snippets::Renderer;
use console::style;

use crate::{
    config::{Mistake, Mistakes},
    coordinator::LocalHostError,
    git, github,
    qualify::conflicts::Conflicts,
    store,
};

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

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] Mistakes),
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
    #[error("the database failed: {0}")]
    Store(#[from] store::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    LocalHost(#[from] LocalHostError),
    #[error(transparent)]
    Browser(#[from] muster_inspector::Error),
    #[error(transparent)]
    GitHub(#[from] github::Failure),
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

impl Error {
    /// For `map_err`. The `action` follows "cannot".
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Input(_) | Self::Open(store::OpenError::Url) => Exit::BadInput,
            Self::Conflict(_) => Exit::Failed,
            Self::Interrupted => Exit::Inconclusive,
            _ => Exit::Broken,
        }
    }

    /// On one line, for a log or an answer.
    pub fn brief(&self) -> String {
        match self {
            Self::Input(mistakes) | Self::Unmet(mistakes) => mistakes.brief(),
            _ => self.to_string().replace('\n', "; "),
        }
    }

    pub fn for_terminal(&self) -> String {
        match self {
            Self::Input(mistakes) | Self::Unmet(mistakes) => {
                let in_colour = console::colors_enabled_stderr();
                mistakes.render(&if in_colour { Renderer::styled() } else { Renderer::plain() })
            }
            _ => format!("{}: {self}", style("error").for_stderr().red().bold()),
        }
    }
}
