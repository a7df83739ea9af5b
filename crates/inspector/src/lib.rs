//! Checks of a site in real Chromium.
//!
//! An [`Inspector`] loads a [`Site`] in a fresh browser context, takes a plan's steps, and returns
//! a [`Receipt`] of what it measured; or it hands out the [`Page`], to be driven a step at a time.
//! Whatever the page does ends in a receipt or a [`Fault`]; an [`Error`] is always Muster's own
//! trouble.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod advice;
mod chromium;
mod devtools;
mod explain;
mod fault;
mod inspector;
mod local_copy;
pub mod outline;
mod page;
mod receipt;
mod secrets;
mod site;
mod tab;
mod watch;

use std::path::PathBuf;

pub use chromium::find_chromium;
pub use fault::{Fault, Interruption};
pub use inspector::Inspector;
pub use local_copy::{AddressPattern, LocalCopy};
pub use page::{Inspection, Moment, Page, Screenshot};
pub use receipt::{
    BlindSpot, BlindSpotKind, Control, Controls, Diagnostics, Dialog, ElementState, ErrorCode,
    Measurement, PageErrors, Receipt, Requests, Status, StepErrorCode, StepReceipt,
};
pub use site::{Outside, Setup, Site};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "browser checks need Chromium, and none was found; install it with `{}`, or set {} to its \
         path",
        chromium::INSTALL_COMMAND,
        chromium::VARIABLE
    )]
    NoChromium,
    #[error(
        "{variable} is {0:?}, which is not a program; correct it, or unset it to search PATH",
        variable = chromium::VARIABLE
    )]
    NotAProgram(PathBuf),
    #[error(
        "{} did not start: {reason}; mend it, or set {} to another Chromium",
        program.display(),
        chromium::VARIABLE
    )]
    Launch { program: PathBuf, reason: String },
    #[error("Chromium failed during a check: {0}")]
    Browser(String),
    #[error("the browser has been closed")]
    Closed,
}
