//! Runs the `muster` binary as a user would, on a repository and a state folder of the test's own.

pub mod companion;
pub mod database;
pub mod process;
mod project;
pub mod round;

pub use self::{process::Process, project::Project, round::Round};
