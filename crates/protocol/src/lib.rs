//! What the coordinator, the runner and the other crates must agree on.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod blob;
pub mod browser;
pub mod changes;
mod commit;
mod digest;
pub mod environment;
pub mod evidence;
pub mod host;
pub mod job;
pub mod measure;
mod numbers;
pub mod prose;
pub mod replay;
pub mod requirement;
mod snapshot;
#[cfg(feature = "sqlx")]
mod sql;
pub mod template;
pub mod wire;
mod words;

pub use commit::Commit;
pub use digest::{Digest, InvalidDigest};
pub use numbers::{AttemptId, JobId, RoundNumber};
pub use snapshot::{Snapshot, SnapshotError};
pub use words::{
    BisectionState, Class, DEPLOY, Outcome, PullState, Role, RoundState, Trigger, UnknownWord,
    Verdict,
};
