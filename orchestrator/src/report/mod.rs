//! What Muster shows. The API gives these values as JSON, and the terminal and the pages draw the
//! same ones.

pub mod attempt;
pub mod branch;
pub mod cases;
pub mod compare;
mod conflicts;
pub mod counterparts;
pub mod differences;
pub mod export;
pub mod fleet;
mod format;
pub mod host_history;
pub mod outage;
mod paging;
pub mod progress;
pub mod pull_requests;
pub mod regressions;
pub mod round;
pub mod rounds;
pub mod scenario;
pub mod sessions;
pub mod suites;
pub mod table;
pub mod timeline;
pub mod traced_findings;

pub use self::{
    format::Format,
    paging::{MAX_LIMIT, Paging},
    round::Report,
};
use std::collections::BTreeSet;

use indexmap::IndexMap;
use muster_protocol::Commit;

use crate::store::rounds::Round;

/// Newest first, as the rounds of each commit are.
fn by_commit(rounds: &[Round]) -> Vec<Vec<&Round>> {
    let mut commits: IndexMap<&Commit, Vec<&Round>> = IndexMap::new();
    for round in rounds {
        commits.entry(&round.commit).or_default().push(round);
    }
    // An old commit that is tested again keeps its place on the branch.
    commits.sort_by(|_, ours, _, theirs| theirs[0].depth.cmp(&ours[0].depth));
    commits.into_values().collect()
}

/// Leaves the rounds at as many depths as fit, and gives the cursor of the rest. A page that
/// counted rounds would split a commit's results.
fn cut_by_depth(rounds: &mut Vec<Round>, paging: Paging) -> Option<i64> {
    let depths = BTreeSet::from_iter(rounds.iter().map(|round| round.depth));
    let next = depths.into_iter().nth_back(paging.limit());
    rounds.retain(|round| Some(round.depth) > next);
    next
}
