//! What the coordinator, the runner and the other crates must agree on.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod blob;
pub mod browser;
mod digest;
pub mod evidence;
pub mod job;
pub mod prose;
pub mod replay;
pub mod requirement;
mod snapshot;
pub mod template;
pub mod wire;
mod words;

pub use digest::{Digest, InvalidDigest};
pub use snapshot::{Snapshot, SnapshotError};
pub use words::{
    AttemptId, Class, Commit, DEPLOY, JobId, Outcome, PullState, Role, RoundNumber, RoundState,
    Trigger, UnknownWord, Verdict,
};
