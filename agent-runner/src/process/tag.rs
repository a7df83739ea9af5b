//! The mark that a command's descendants inherit, by which they are found wherever they move to.

use std::fmt;

use muster_protocol::{Digest, job::Lease};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tag {
    /// Follows from the lease, so that a restarted runner can find what the last one left.
    job: u64,
    /// Without one, the tag stands for all of the job's commands.
    command: Option<u16>,
}

impl Tag {
    pub fn of_job(lease: Lease) -> Self {
        let digest = format!("{:.11}", Digest::of(lease.token));
        Self { job: u64::from_str_radix(&digest, 16).unwrap_or_default(), command: None }
    }

    /// For a command whose descendants may outlive the job, and so must not be taken for its.
    pub fn of_no_job() -> Self {
        Self { job: fastrand::u64(..1 << 44), command: None }
    }

    pub fn for_command(self) -> Self {
        Self { command: Some(fastrand::u16(..)), ..self }
    }
}

#[cfg(target_os = "linux")]
impl Tag {
    /// Far above any limit that someone might mean, and below "unlimited".
    pub(super) fn number(self) -> u64 {
        1 << 60 | self.job << 16 | u64::from(self.command.unwrap_or(0))
    }

    pub(super) fn covers(self, number: u64) -> bool {
        number == self.number() || (self.command.is_none() && number >> 16 == self.number() >> 16)
    }
}

/// The name of an environment variable, or its start. It is a name and not a value, so that a
/// runner inside a job adds its tag to the job's.
impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MUSTER_TAG_{:011x}_", self.job)?;
        self.command.map_or(Ok(()), |command| write!(f, "{command:04x}"))
    }
}
