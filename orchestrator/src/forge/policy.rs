//! What should happen to a pull request's head, given how it stood and how it stands.

use muster_protocol::{PullState, RoundNumber};

use super::{commands::Instruction, pull::Pull};
use crate::{model::config::GitHub, store::pull_requests::PullRequest};

#[derive(Debug, PartialEq)]
pub(super) enum Step<'a> {
    Nothing,
    /// A run that `is_ordered` goes past the filter on paths, but not past the need for approval.
    Start {
        suite: Option<&'a String>,
        is_ordered: bool,
    },
    /// Let this rerun of its round take that one's place.
    Follow(RoundNumber),
    /// Tell how its round ended.
    Conclude,
    Cancel {
        because: &'static str,
    },
    /// These two say nothing on GitHub.
    Ignore {
        because: String,
    },
    Close,
}

/// `has_ended` says whether the round that it was waiting for is over. `rerun` is one that
/// runs just what that round did.
pub(super) fn decide<'a>(
    settings: &GitHub,
    known: &PullRequest,
    pull: &Pull,
    instruction: Option<&'a Instruction>,
    has_ended: bool,
    rerun: Option<RoundNumber>,
) -> Step<'a> {
    let is_same = pull.is_as(known);
    let has_ended = has_ended && is_same;
    let is_pending = matches!(known.state, PullState::Running | PullState::Held) || rerun.is_some();
    let is_fresh =
        !is_same || matches!(known.state, PullState::New | PullState::Ignored | PullState::Closed);

    if !pull.is_open {
        return match (has_ended, is_same && is_pending) {
            (true, _) => Step::Conclude,
            (_, true) => Step::Cancel { because: "The pull request was closed" },
            _ => Step::Close,
        };
    }
    match instruction {
        Some(Instruction::Run { suite }) => Step::Start { suite: suite.as_ref(), is_ordered: true },
        None if !is_fresh && let Some(rerun) = rerun => Step::Follow(rerun),
        _ if has_ended => Step::Conclude,
        _ if is_fresh && let Some(because) = settings.objection(pull.is_draft, &pull.labels) => {
            Step::Ignore { because }
        }
        Some(Instruction::Cancel) if is_fresh || is_pending => {
            Step::Cancel { because: "Cancelled by a maintainer" }
        }
        _ if is_fresh || known.state == PullState::Held => {
            Step::Start { suite: None, is_ordered: false }
        }
        _ => Step::Nothing,
    }
}
