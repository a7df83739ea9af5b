//! What Muster does for pull requests. Only `github` knows how to reach them.
//!
//! Webhooks and polls only say which pull request to sync. A sync asks how it stands, decides what
//! should follow, and stores that with the writes that tell of it, in one transaction. So nothing
//! depends on the order or the number of events.

mod commands;
pub mod github;
mod messages;
mod policy;
mod poll;
mod pull;
mod reconciler;
mod rivals;
mod sync;

use self::github::Failure;
pub use self::reconciler::run;
use crate::{ops, store};

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Forge(#[from] Failure),
    #[error("{}", .0.brief())]
    Muster(#[from] ops::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Muster(error.into())
    }
}
