//! The ways in which work on a job ends before it has evidence to show.

use std::fmt::Display;

use muster_protocol::{
    evidence::{Ending, Execution},
    template::UnknownVariable,
    wire::Fault,
};

#[derive(Clone, Debug)]
pub enum Abort {
    /// The job is over or the runner is shutting down, and there is nothing to report.
    Stopped,
    /// The step fails, through the commit's fault.
    Failed(String),
    /// The step says nothing about the commit.
    Error(String),
    /// The host cannot work at all.
    Fault(Fault),
    /// The host cannot work for now.
    Sickness(Fault),
}

impl Abort {
    pub fn fault(reason: String) -> Self {
        Self::Fault(Fault { reason, output: None })
    }
}

/// For a command that tests or sets up the host.
pub fn fault_in(Execution { ending, output, .. }: Execution) -> Result<(), Fault> {
    match ending {
        Ending::Completed => Ok(()),
        Ending::Failed { reason } | Ending::Error { reason } => Err(Fault { reason, output }),
    }
}

impl From<UnknownVariable> for Abort {
    fn from(error: UnknownVariable) -> Self {
        Self::Error(error.to_string())
    }
}

pub trait OrError<T> {
    /// Turns a failure into [`Abort::Error`], with its cause after `what`.
    fn or_error(self, what: impl Display) -> Result<T, Abort>;
}

impl<T, E: Display> OrError<T> for Result<T, E> {
    fn or_error(self, what: impl Display) -> Result<T, Abort> {
        self.map_err(|cause| Abort::Error(format!("{what}: {cause}")))
    }
}
