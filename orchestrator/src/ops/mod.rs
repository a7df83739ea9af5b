//! What can be asked of Muster. The command line, the API, schedules and pull requests all call these.

pub mod bisect;
pub mod change;
pub mod compare;
mod error;
pub mod evidence;
pub mod export;
mod forks;
pub mod ingest;
pub mod ownership;
pub mod preflight;
pub mod project;
mod regrade;
mod rerun;
pub mod rounds;
mod snapshot;
pub mod start;
pub mod tip;
mod trees;
pub mod try_out;
mod warnings;
pub mod webhook;
pub mod workspace;

pub use self::{
    error::{Error, Result},
    project::Project,
    snapshot::ProjectSnapshot,
};
