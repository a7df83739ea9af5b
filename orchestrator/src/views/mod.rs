//! What the dashboard shows beyond the round document. The API gives these values as JSON, and the
//! pages draw the same ones.

pub mod attempt;
pub mod branch;
pub mod differences;
pub mod findings;
mod paging;
pub mod pull_requests;
pub mod rounds;
pub mod scenario;
pub mod sessions;
pub mod standings;
pub mod timeline;

use indexmap::IndexMap;
use muster_protocol::Commit;

pub use self::paging::{MAX_LIMIT, Paging};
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
