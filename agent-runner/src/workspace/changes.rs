//! Tells what a job has added, changed and removed in its workspace, and spools that with a diff.

mod diff;
mod entry;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Write},
    ops::Bound,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use muster_protocol::{
    Digest,
    changes::{ChangedFile, Changes, FileChange, StartingFolder},
    evidence,
};

use self::{diff::Diff, entry::Entry};
use crate::{files, spool::Spool};

/// The most that is copied aside, to see later how a file was.
const MAX_COPIED_BYTES: u64 = 128 << 20;

/// The workspace as the job found it.
pub struct Start {
    folders: Vec<StartingFolder>,
    entries: BTreeMap<PathBuf, Entry>,
    /// The small files, one after another, in a file with no name that no job can alter.
    copies: File,
    /// Where each of those begins, and its length.
    places: BTreeMap<PathBuf, (u64, usize)>,
}

impl Start {
    pub fn of(root: &Path, folders: Vec<StartingFolder>, state: &Path) -> io::Result<Self> {
        let entries = entry::list(root, |_| false);
        let (mut copies, mut places, mut end) = (tempfile::tempfile_in(state)?, BTreeMap::new(), 0);
        for path in outer_first(entries.keys()) {
            let limit = evidence::File::MAX_BYTES.min(MAX_COPIED_BYTES - end);
            if let Some(content) = read(root, path, &entries[path], limit) {
                copies.write_all(&content)?;
                places.insert(path.clone(), (end, content.len()));
                end += content.len() as u64;
            }
        }
        Ok(Self { folders, entries, copies, places })
    }

    /// The agent's `log` is evidence by itself, and no part of its work.
    pub fn changes(&self, root: &Path, log: Option<Digest>, spool: &Spool) -> io::Result<Changes> {
        // Its files would otherwise seem removed, once a tool has marked the folder as its own.
        let held_work = |folder: &Path| {
            let mut from_here =
                self.entries.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
            from_here.next().is_some_and(|(path, _)| path.starts_with(folder))
        };
        let now = entry::list(root, held_work);
        let touched = now.iter().filter(|(path, entry)| self.entries.get(*path) != Some(entry));
        let removed = self.entries.keys().filter(|path| !now.contains_key(*path));

        let mut changes = Changes { start: self.folders.clone(), ..Changes::default() };
        let (mut diff, mut room, mut listed) = (Diff::default(), Changes::MAX_BYTES, [0; 3]);
        for path in outer_first(touched.map(|(path, _)| path).chain(removed)) {
            let (before, after) = (self.entries.get(path), now.get(path));
            let old = self.copy_of(path)?;
            let change = match (before, after) {
                (None, _) => FileChange::Added,
                (_, None) => FileChange::Removed,
                _ => FileChange::Changed,
            };
            let is_listed = listed[change as usize] < Changes::MAX_FILES;
            // Past the limit, a file is read only to see whether it is really changed.
            let new = after.filter(|_| is_listed || old.is_some());
            let new = new.and_then(|entry| read(root, path, entry, evidence::File::MAX_BYTES));
            let is_executable = |entry: Option<&Entry>| entry.is_some_and(Entry::is_executable);
            if old.is_some() && old == new && is_executable(before) == is_executable(after) {
                continue;
            }
            if !is_listed {
                changes.unlisted += 1;
                continue;
            }

            let new = new.filter(|content| content.len() as u64 <= room);
            room -= new.as_ref().map_or(0, Vec::len) as u64;
            let [old, new] = [old, new].map(|it| it.map(|plain| spool.redactor.bytes(&plain)));
            if log.is_some() && new.as_ref().map(Digest::of) == log {
                continue;
            }
            let file = ChangedFile {
                path: path.to_string_lossy().into(),
                change,
                content: new.as_deref().map(|content| spool.put_redacted(content)).transpose()?,
                link: after.and_then(Entry::link).map(|target| target.to_string_lossy().into()),
                executable: is_executable(after),
            };
            changes.undiffed += usize::from(!diff.add(&file, old.as_deref(), new.as_deref()));
            listed[change as usize] += 1;
            changes.files.push(file);
        }
        changes.files.sort_by(|a, b| a.path.cmp(&b.path));
        // Its paths have not been redacted yet.
        changes.diff = diff.into_text().map(|text| spool.put(text.as_bytes())).transpose()?;
        Ok(changes)
    }

    fn copy_of(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let Some(&(start, length)) = self.places.get(path) else { return Ok(None) };
        let mut content = vec![0; length];
        self.copies.read_exact_at(&mut content, start).map(|()| Some(content))
    }
}

/// What people write lies near the top, and what tools make lies deep.
fn outer_first<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<&'a PathBuf> {
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_cached_key(|&path| (path.iter().count(), path));
    paths
}

/// None for a link, and for a file that is larger than `limit` or cannot be read.
fn read(root: &Path, path: &Path, entry: &Entry, limit: u64) -> Option<Vec<u8>> {
    entry.size().filter(|&size| size <= limit)?;
    files::read_past(&root.join(path), limit).ok().filter(|content| content.len() as u64 <= limit)
}
