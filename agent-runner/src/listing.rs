//! The plain files under a folder, with enough about each to tell later whether it changed.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    io,
    ops::Bound,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use walkdir::{DirEntry, WalkDir};

use crate::pattern::Pattern;

pub const MAX_ENTRIES: usize = 500_000;

/// The kernel stamps files from a clock that ticks more often than this, but not much more.
pub const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// The inode's time of change, which a program cannot set back.
    pub changed: Duration,
    modified: Option<SystemTime>,
    inode: u64,
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        let seconds = file.ctime().try_into().unwrap_or_default();
        let changed = Duration::new(seconds, file.ctime_nsec().try_into().unwrap_or_default());
        Self { size: file.len(), changed, modified: file.modified().ok(), inode: file.ino() }
    }
}

/// Waits until a write can no longer get one of these stamps.
pub fn settle<'a>(stamps: impl Iterator<Item = &'a Stamp>) {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    if let Some(latest) = stamps.map(|stamp| stamp.changed).max() {
        thread::sleep(CLOCK_TICK.saturating_sub(now.saturating_sub(latest)));
    }
}

#[derive(Default)]
pub struct Listing(BTreeMap<PathBuf, Stamp>);

impl Listing {
    pub fn of(root: &Path) -> io::Result<Self> {
        Self::walk(root, |_| true)
    }

    /// Enters only the folders that could hold a match. `root` stands for the pattern's base.
    pub fn matching(root: &Path, pattern: &Pattern) -> io::Result<Self> {
        Self::walk(root, |entry| {
            if entry.file_type().is_dir() {
                pattern.may_match_under(root, entry.path())
            } else {
                pattern.matches(root, entry.path())
            }
        })
    }

    /// Follows no link, not even `root`. What cannot be read, or is gone, is left out.
    fn walk(root: &Path, wanted: impl Fn(&DirEntry) -> bool) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        let walk = WalkDir::new(root).follow_root_links(false).into_iter().filter_entry(wanted);
        for (count, entry) in walk.flatten().enumerate() {
            if count == MAX_ENTRIES {
                let root = root.display();
                return Err(io::Error::other(format!(
                    "{root} holds more than the limit of {MAX_ENTRIES} files and folders"
                )));
            }
            if entry.file_type().is_file()
                && let Ok(metadata) = entry.metadata()
            {
                files.insert(entry.into_path(), metadata.into());
            }
        }
        Ok(Self(files))
    }

    pub fn settled(self) -> Self {
        settle(self.0.values());
        self
    }

    pub fn get(&self, path: &Path) -> Option<Stamp> {
        self.0.get(path).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, Stamp)> {
        self.0.iter().map(|(file, stamp)| (file.as_path(), *stamp))
    }

    /// The files at or under `path`, in order.
    pub fn under<'a>(&'a self, path: &Path) -> impl Iterator<Item = (&'a Path, Stamp)> + use<'a> {
        let from_here = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let path = path.to_owned();
        (from_here.map(|(file, stamp)| (file.as_path(), *stamp)))
            .take_while(move |(file, _)| file.starts_with(&path))
    }

    /// The files that `earlier` lacks or has otherwise.
    pub fn changed_since(&self, earlier: &Self) -> Self {
        let changed = self.0.iter().filter(|(path, stamp)| earlier.0.get(*path) != Some(stamp));
        Self(changed.map(|(path, stamp)| (path.clone(), *stamp)).collect())
    }
}
