//! What is fixed about a round when it is queued.

use muster_protocol::{Commit, Digest, Trigger};

use super::{plan::Plan, purpose::Purpose};

/// What never changes about a round.
#[derive(Debug)]
pub struct Planned {
    pub commit: Commit,
    pub tree: Digest,
    pub plan: Plan,
    pub purpose: Purpose,
    pub trigger: Trigger,
    /// How many first parents lead to the commit, or to where it left the branch.
    pub depth: i64,
    pub feeds_history: bool,
    /// Whether it feeds the history, and its commit was the branch's tip.
    pub at_tip: bool,
}

impl Planned {
    /// Whether it only tells what its own runs did, with no history, rerun or control.
    pub fn stands_alone(&self) -> bool {
        self.purpose == Purpose::Try || self.plan.compare.is_some()
    }
}

pub struct NewRound {
    pub project: String,
    pub subject: String,
    /// The commit's first parent, if the round feeds the history.
    pub parent: Option<Commit>,
    pub planned: Planned,
}
