//! A case's `workspace/` or a check's `files`, as an archive whose bytes depend only on what the folder holds.

use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use muster_protocol::Digest;
use tar::{EntryType, Header};
use walkdir::WalkDir;

use super::{Files, folders::is_litter};

/// An archive is built in memory.
const MAX_BYTES: u64 = 256 << 20;
/// These two are for all such folders of a config, which are read whenever it is.
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const MAX_TOTAL_ENTRIES: usize = 200_000;

/// Notes the folder and all that it holds in `files`, and gives the digest of its archive.
pub(in crate::model::config) fn add(folder: PathBuf, files: &mut Files) -> io::Result<Digest> {
    let entries = entries(&folder)?;
    let archive = archive_of(&folder, &entries)?;
    files.archived_bytes += archive.len() as u64;
    files.archived_entries += entries.len();
    if files.archived_bytes > MAX_TOTAL_BYTES || files.archived_entries > MAX_TOTAL_ENTRIES {
        return Err(io::Error::other(format!(
            "all workspaces and checks' files together may hold {} GiB, in {MAX_TOTAL_ENTRIES} entries",
            MAX_TOTAL_BYTES >> 30
        )));
    }
    files.read.extend(entries);
    files.read.push(folder.clone());
    let digest = Digest::of(archive);
    files.archives.insert(digest, folder);
    Ok(digest)
}

/// The folder as it is now, in tar.
pub fn archive(folder: &Path) -> io::Result<Vec<u8>> {
    archive_of(folder, &entries(folder)?)
}

/// No more than is needed to see that there are too many.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(folder)?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !is_litter(entry.file_name()));
    entries.take(MAX_TOTAL_ENTRIES + 1).map(|entry| Ok(entry?.into_path())).collect()
}

fn archive_of(folder: &Path, entries: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for path in entries {
        let name = path.strip_prefix(folder).map_err(io::Error::other)?;
        append(&mut archive, path, name)
            .map_err(|error| io::Error::other(format!("{}: {error}", name.display())))?;
    }
    archive.into_inner()
}

/// With no time or owner, and of the mode only whether a file can be run.
fn append(archive: &mut tar::Builder<Vec<u8>>, path: &Path, name: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    let mut header = Header::new_gnu();
    let is_executable = !found.is_file() || found.permissions().mode() & 0o100 != 0;
    header.set_mode(if is_executable { 0o755 } else { 0o644 });
    header.set_size(0);
    if found.is_symlink() {
        header.set_entry_type(EntryType::Symlink);
        archive.append_link(&mut header, name, fs::read_link(path)?)
    } else if found.is_dir() {
        header.set_entry_type(EntryType::Directory);
        archive.append_data(&mut header, name, io::empty())
    } else if !found.is_file() {
        Err(io::Error::other("it is not a plain file"))
    } else if archive.get_ref().len() as u64 + found.len() > MAX_BYTES {
        Err(io::Error::other(format!("such a folder may hold {} MiB", MAX_BYTES >> 20)))
    } else {
        header.set_entry_type(EntryType::Regular);
        header.set_size(found.len());
        archive.append_data(&mut header, name, File::open(path)?.take(found.len()))
    }
}
