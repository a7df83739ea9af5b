//! The files and links of a workspace that count as someone's work.

use std::{
    collections::BTreeMap,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{
    files,
    listing::{MAX_ENTRIES, Stamp},
};

/// Folders that tools fill.
const LEFT_OUT: [&str; 3] = [".git", "node_modules", "__pycache__"];
/// Files that mark such a folder, as in Cargo's `target` or a virtual environment of Python's.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(PartialEq)]
pub enum Entry {
    File { stamp: Stamp, is_executable: bool },
    Link(PathBuf),
}

impl Entry {
    pub fn size(&self) -> Option<u64> {
        if let Self::File { stamp, .. } = self { Some(stamp.size) } else { None }
    }

    pub fn link(&self) -> Option<&Path> {
        if let Self::Link(target) = self { Some(target) } else { None }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self, Self::File { is_executable: true, .. })
    }
}

/// By their paths in `root`. No link is followed, and what cannot be read is left out.
/// A folder that `held_work` is listed, whatever it looks like.
pub fn list(root: &Path, held_work: impl Fn(&Path) -> bool) -> BTreeMap<PathBuf, Entry> {
    let walk = WalkDir::new(root).follow_root_links(false).min_depth(1).into_iter();
    let is_wanted =
        |it: &DirEntry| !is_left_out(it) || it.path().strip_prefix(root).is_ok_and(&held_work);
    let found = walk.filter_entry(is_wanted).flatten().take(MAX_ENTRIES);
    let entries = found.filter_map(|found| {
        let (path, metadata) = (found.path().strip_prefix(root).ok()?, found.metadata().ok()?);
        let entry = if metadata.is_file() {
            let is_executable = metadata.permissions().mode() & 0o100 != 0;
            Entry::File { stamp: metadata.into(), is_executable }
        } else {
            Entry::Link(metadata.is_symlink().then(|| files::link_target(root, path))?.ok()?)
        };
        Some((path.to_owned(), entry))
    });
    entries.collect()
}

fn is_left_out(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
        && (LEFT_OUT.iter().any(|name| entry.file_name() == *name)
            || MARKS.iter().any(|mark| entry.path().join(mark).exists()))
}
