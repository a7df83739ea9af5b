//! The progress budget: when an agent has failed so often that its turn should stop.
//!
//! Nothing here reads a clock, a disk or a network.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod audit;
mod budget;

pub use audit::{Audit, Stop, audit};
pub use budget::{Budget, Guard, Limit};
