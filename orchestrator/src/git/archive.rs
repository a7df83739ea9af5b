//! A commit's tree, packed as hosts get it.

use std::{
    io::{Read, Seek},
    process::Stdio,
};

use muster_protocol::{
    Commit,
    blob::{self, Blob},
};

use super::{Error, Repository};
use crate::model::packed::Packed;

impl Repository {
    /// The commit's tree as a tar archive.
    pub fn pack_tree(&self, commit: &Commit) -> Result<(Blob, Packed), Error> {
        // A file, because a full pipe would stall git while only its other pipe is read.
        let mut complaints = tempfile::tempfile().map_err(Error::Pack)?;
        let mut child = (self.git())
            .args(["-c", "core.autocrlf=false", "-c", "tar.umask=022"])
            .args(["archive", "--format=tar", commit.as_str()])
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone().map_err(Error::Pack)?)
            .spawn()
            .map_err(Error::Start)?;

        let archive = child.stdout.take().expect("standard output was piped");
        let packed = Packed::of(archive, blob::MAX_TREE_BYTES);
        let status = child.wait().map_err(Error::Start)?;
        let packed = packed.map_err(Error::Pack)?;
        if !status.success() {
            let mut said = Vec::new();
            complaints.rewind().map_err(Error::Pack)?;
            complaints.read_to_end(&mut said).map_err(Error::Pack)?;
            return Err(self.unreadable(&said));
        }
        Ok(packed)
    }
}
