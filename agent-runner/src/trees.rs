//! The commit's tree, as the host and each of its jobs see it.
//!
//! A tree is described by an [`Image`]: the commit, and over it a [`Layer`] for what the deployment,
//! the activation and each needed step changed. A job borrows one of the host's copies, which is
//! first made to match the job's image. That costs only as much as differs, since the copy knows
//! what has been written in it.
//!
//! The host has a tree of its own beside these, for the commands that set it up. What they leave
//! running is not disturbed there, since no job works in it.

mod checkout;
mod commits;
mod copies;
mod copy;
mod host_tree;
mod image;
mod job_tree;
mod layer;
mod leftovers;
#[cfg(test)]
mod tests;
mod watcher;

use muster_protocol::job::Job;
use tracing::warn;

pub use self::{
    checkout::Checkout,
    host_tree::HostTree,
    image::Image,
    job_tree::{Author, JobTree},
    layer::{Layer, Node},
};
use self::{commits::Commits, copies::Copies, host_tree::HostTrees, leftovers::Leftovers};
use crate::host::Host;

#[derive(Default)]
pub struct Trees {
    commits: Commits,
    of_host: HostTrees,
    copies: Copies,
    leftovers: Leftovers,
}

impl Trees {
    /// Drops what the jobs of finished rounds left for each other.
    pub async fn drop_outdated(&self, host: &Host, job: &Job) {
        self.leftovers.drop_outdated(&host.state, job).await;
    }

    /// Makes room, at the price of fetching and unpacking trees again.
    pub async fn drop_spare(&self, host: &Host, with_caches: bool) {
        self.copies.empty_free(&host.state, with_caches).await;
        self.of_host.drop_spare(&host.state).await;
        if let Err(error) = self.commits.drop_all(&host.state).await {
            warn!("cannot drop old trees: {error}");
        }
    }
}
