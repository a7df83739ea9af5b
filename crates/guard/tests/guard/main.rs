//! The guard, through its public API.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod answer;
mod audit;
mod bench;
mod budget;
mod corrections;
mod intent;
mod policy;
mod properties;
mod rooted;
mod routing;
