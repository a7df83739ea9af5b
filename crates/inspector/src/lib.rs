//! Checks of a site in real Chromium.
//!
//! An [`Inspector`] loads a snapshot in a fresh browser context, takes a plan's steps, and returns
//! a [`Receipt`] of what it measured. Whatever the page does ends in a receipt; an [`Error`] is
//! always Muster's own trouble.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod advice;
mod check;
mod chromium;
mod devtools;
mod event;
mod explain;
mod inspector;
pub mod outline;
mod probe;
mod receipt;
mod site;
mod tab;
mod watch;

use std::path::PathBuf;

pub use chromium::find_chromium;
pub use inspector::Inspector;
pub use receipt::{
    Diagnostics, ElementState, ErrorCode, Measurement, PageErrors, Receipt, Status, StepErrorCode,
    StepReceipt,
};

#[derive(Clone, Debug)]
pub struct Inspection {
    pub receipt: Receipt,
    /// A PNG of the viewport after the last step taken, unless the page hung or crashed.
    pub screenshot: Option<Vec<u8>>,
}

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
    #[error("Chromium failed twice during one check: {0}")]
    Browser(String),
    #[error("the browser has been closed")]
    Closed,
}
