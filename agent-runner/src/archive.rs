//! Checks the archive of a tree or a workspace, and unpacks nothing from it but plain files, folders and links.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use muster_protocol::{
    Digest,
    blob::{self, MAX_TREE_BYTES},
};
use tar::EntryType;
use tokio_util::sync::CancellationToken;

const MAX_ENTRIES: usize = 1_000_000;

pub fn verify(packed: &Path, digest: Digest) -> io::Result<()> {
    if blob::unpack(File::open(packed)?, io::sink(), MAX_TREE_BYTES)?.digest == digest {
        Ok(())
    } else {
        Err(io::Error::other("what arrived does not match its digest"))
    }
}

pub fn unpack(archive: impl Read, into: &Path, abandoned: &CancellationToken) -> io::Result<()> {
    fs::create_dir(into)?;
    let mut archive = tar::Archive::new(archive);
    archive.set_mask(0o022);
    // As in a checkout. The commit's own time would let build tools take new files for old.
    archive.set_preserve_mtime(false);

    for (count, entry) in archive.entries()?.enumerate() {
        if abandoned.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if count == MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} entries")));
        }
        let mut entry = entry?;
        let is_unpacked = match entry.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Regular | EntryType::Directory | EntryType::Symlink => {
                entry.unpack_in(into)?
            }
            _ => false,
        };
        if !is_unpacked {
            let path = entry.path()?;
            return Err(io::Error::other(format!("{path:?} is not a plain path inside it")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files;

    /// Fills the header in directly, because the builder refuses the paths that these tests need.
    fn archive(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, kind, link) in entries {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_link_name_literal(link).unwrap();
            header.set_entry_type(*kind);
            header.set_mode(0o644);
            header.set_size(0);
            header.set_cksum();
            builder.append(&header, io::empty()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn nothing_is_unpacked_outside_the_tree() {
        for entries in [
            &[("../escaped", EntryType::Regular, "")][..],
            &[("up", EntryType::Symlink, ".."), ("up/escaped", EntryType::Regular, "")],
            &[("pipe", EntryType::Fifo, "")],
        ] {
            let root = tempfile::tempdir().unwrap();
            let tree = root.path().join("tree");
            let result = unpack(&archive(entries)[..], &tree, &CancellationToken::new());

            assert!(result.is_err(), "{entries:?}");
            assert_eq!(files::children(root.path()).collect::<Vec<_>>(), [tree]);
        }
    }
}
