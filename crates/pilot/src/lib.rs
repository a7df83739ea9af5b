//! Goal-driven browser runs, and the pilot that judges them.
//!
//! In a [`Journey`], a tester model acts on a page until it finishes or stalls. A pilot model then
//! judges what was measured, and code holds its verdict to the rules: a pass needs a proof that the
//! browser confirms, and a run with its next step in reach goes on.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod brakes;
mod claim;
mod control;
mod journey;
mod proof;
mod record;
mod report;
mod review;
mod rules;
mod setup;
#[cfg(test)]
mod sketch;
mod stage;
mod tester;
mod tools;
mod trail;
mod verdict;
mod view;

pub use journey::{InvalidJourney, Journey};
pub use report::{Decision, Replay, Report, Review, Screenshot};
pub use setup::{SetupError, SetupStep};
