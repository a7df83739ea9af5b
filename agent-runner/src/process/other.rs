//! Systems without Linux's `/proc`, where a process that leaves its group is not found.

use std::time::Instant;

use rustix::process::Pid;

pub fn tagged(_tag: &str, _origin: Option<(Pid, Instant)>) -> Vec<Pid> {
    Vec::new()
}
