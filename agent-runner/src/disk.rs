//! The check that a job has room to work in.

use std::path::Path;

use bytesize::ByteSize;
use muster_protocol::wire::Fault;

use crate::{abort::Abort, runtime::blocking};

/// A file system that will not say is given the benefit of the doubt.
pub async fn check(folder: &Path, wanted: u64) -> Result<(), Abort> {
    let path = folder.to_owned();
    let disk = blocking(move || rustix::fs::statvfs(&path)).await;
    let free = disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    if free >= wanted {
        return Ok(());
    }
    let (free, wanted, folder) = (ByteSize(free), ByteSize(wanted), folder.display());
    let reason = format!("{folder} has {free} free, and its min_free_disk is {wanted}");
    Err(Abort::Sickness(Fault { reason, output: None }))
}
