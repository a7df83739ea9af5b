//! The guard that keeps a model on track: a budget for its failures, and a place for its files.
//!
//! Nothing here reads a clock, a disk or a network. What exists on disk comes in as a
//! [`Workspace`].
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod answer;
mod audit;
mod budget;
mod correction;
mod guard;
mod outcome;
mod policy;
mod routing;
mod tool;
mod workspace;

pub use answer::{Answer, AnswerKind};
pub use audit::{Audit, Event, Stop, audit, events, itemised_audit};
pub use budget::{Limit, Spent};
pub use correction::Correction;
pub use guard::{Decision, Guard, Memory, Round};
pub use outcome::Outcome;
pub use policy::{Answering, Budget, Excuse, InvalidPolicy, Lanes, Pattern, Policy, Routing};
pub use tool::{Role, unwrapped};
pub use workspace::{Listing, Workspace};
