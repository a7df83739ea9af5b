//! Logged sessions through one guard, or two.
//!
//! A log is read once into a `Recording`. Each guard then plays it against a simulated workspace
//! of its own, and what the two did is compared call by call.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod difference;
pub mod fixture;
mod guard_file;
mod inside;
mod landing;
mod outside;
mod play;
mod recording;
mod replay;
mod report;
mod shorten;
mod source;
mod workspace;

pub use difference::{Change, Difference, Kind, MAX_CHANGES};
pub use guard_file::GuardFile;
pub use outside::{Program, Tree};
pub use play::{Decision, Step, Stop};
pub use replay::{Guard, Replay};
pub use report::{Intervention, Replayed, SessionReport, TurnReport, Unreplayed};
pub use source::Source;
