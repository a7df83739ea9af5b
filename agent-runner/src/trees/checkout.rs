//! A folder that knows how it has come to differ from its image, and can be made to match any.

mod write;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File, Metadata},
    io, mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use walkdir::WalkDir;

pub use self::write::Times;
use super::{
    image::{Image, under},
    layer::{Layer, Owner, about, mode_of},
    watcher::Watcher,
};
use crate::{
    files,
    listing::{self, Stamp},
};

/// Few enough that the events of its own writes cannot overflow the kernel's queue.
const MENDS_PER_DRAIN: usize = 512;

/// Paths are relative to the root, which is itself the empty one.
pub struct Checkout {
    root: PathBuf,
    image: Image,
    /// What each path was like when it last matched the image.
    known: BTreeMap<PathBuf, Seen>,
    /// The paths that may not match. Of a new folder, only its own.
    changed: BTreeSet<PathBuf>,
    /// With none, every path has to be looked at.
    watcher: Option<Watcher>,
    /// Folders in which whatever the image does not speak of is left alone.
    pub caches: Vec<PathBuf>,
    pub times: Times,
}

#[derive(Clone, Copy, PartialEq)]
enum Seen {
    /// Its times change with its children, which answer for themselves.
    Folder {
        inode: u64,
        mode: u32,
    },
    Other(Stamp),
}

impl From<Metadata> for Seen {
    fn from(found: Metadata) -> Self {
        match found.is_dir() {
            true => Self::Folder { inode: found.ino(), mode: mode_of(&found) },
            false => Self::Other(found.into()),
        }
    }
}

impl Checkout {
    /// Nothing is assumed of what is at `root`. The first restore reads all of it.
    pub fn new(root: PathBuf, watcher: Option<Watcher>) -> Self {
        let (image, known, changed, caches, times) = Default::default();
        Self { root, image, known, changed, watcher, caches, times }
    }

    pub fn unwatched(root: PathBuf) -> Self {
        Self::new(root, None)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// True only if that can be told without a look at any file.
    pub fn surely_matches(&self, image: &Image) -> bool {
        self.changed.is_empty()
            && self.image.differences(image).next().is_none()
            && self.watcher.as_ref().is_some_and(Watcher::is_quiet)
    }

    /// For a path that was left alone, and no longer may be.
    pub fn doubt(&mut self, path: PathBuf) {
        self.changed.insert(path);
    }

    pub fn has_changed(&mut self) -> bool {
        self.find_changes();
        self.changed.iter().any(|path| !self.is_only_cached(path))
    }

    /// If this fails or is abandoned, the next call goes on from there.
    pub fn restore(&mut self, image: Image, is_abandoned: impl Fn() -> bool) -> io::Result<()> {
        self.find_changes();
        if self.watcher.as_ref().is_some_and(Watcher::has_overflowed) {
            // Nor does it know which of its watches have ended, so all are made anew.
            self.watcher = Watcher::new();
            self.known.clear();
            self.changed.insert(PathBuf::new());
        }
        self.changed.extend(self.image.differences(&image).cloned());
        self.image = image;
        let mut renewed = None;
        for mended in 1.. {
            let Some(path) = self.changed.pop_first() else { break };
            if mended % MENDS_PER_DRAIN == 0 {
                self.watcher.as_mut().map(Watcher::drain);
            }
            let result = match is_abandoned() {
                true => Err(io::ErrorKind::Interrupted.into()),
                false => self.mend(&path, &mut renewed),
            };
            if let Err(error) = result {
                let error = about(&path, error);
                self.changed.insert(path);
                return Err(error);
            }
        }
        if self.times == Times::OfWriting {
            self.renew_times()?;
        }
        self.forget_own_writes();
        Ok(())
    }

    /// Brings what jobs wrote to the present in its own order, by which a build tool tells what is
    /// out of date.
    fn renew_times(&mut self) -> io::Result<()> {
        let (image, now) = (self.image.clone(), SystemTime::now());
        let present = image.written_by_jobs().filter(|(_, path)| self.known.contains_key(*path));
        let files = Vec::from_iter(BTreeSet::from_iter(present));
        for (rank, alike) in (0..).zip(files.chunk_by(|a, b| a.0 == b.0)) {
            for (_, path) in alike {
                let file = files::open_plain(&self.root.join(path))?;
                file.set_modified(now + Duration::from_nanos(rank))?;
                self.note(path, file.metadata()?);
            }
        }
        Ok(())
    }

    /// Writes what has changed to the empty file `into`, and adds it to the image.
    pub fn save(&mut self, into: File, with_caches: bool) -> io::Result<Arc<Layer>> {
        self.find_changes();
        let mut paths = BTreeSet::new();
        for path in self.changed.iter().filter(|path| !self.is_only_cached(path)) {
            paths.insert(path.clone());
            paths.extend(
                (!self.known.contains_key(path)).then(|| self.walk(path)).into_iter().flatten(),
            );
        }
        if with_caches {
            paths.extend(self.caches.iter().flat_map(|cache| self.walk(cache)));
        }
        let layer = Arc::new(Layer::save(&self.root, paths, Owner::Job, into)?);

        for path in layer.nodes.keys() {
            match self.root.join(path).symlink_metadata() {
                Ok(found) if self.has_folder_for(path) => self.note(path, found),
                _ => self.forget(path),
            }
        }
        self.image = mem::take(&mut self.image).with([layer.clone()]);
        self.changed.clear();
        self.forget_own_writes();
        Ok(layer)
    }

    /// The paths at and under `path` now.
    fn walk(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        let entries = WalkDir::new(self.root.join(path)).follow_root_links(false).into_iter();
        entries.flatten().filter_map(|it| Some(it.path().strip_prefix(&self.root).ok()?.to_owned()))
    }

    fn find_changes(&mut self) {
        let events = self.watcher.as_mut().map(Watcher::drain).unwrap_or_default();
        let root = (!events.is_complete).then(PathBuf::new);
        for start in events.paths.iter().chain(&root) {
            for (path, seen) in under(&self.known, start) {
                let now = self.root.join(path).symlink_metadata().ok().map(Seen::from);
                self.changed.extend((now != Some(*seen)).then(|| path.clone()));
                if let Some(Seen::Folder { .. }) = now {
                    let children = children(&self.root, path);
                    self.changed.extend(children.filter(|it| !self.known.contains_key(it)));
                }
            }
        }
        // A stamp alone misses a write in the same tick as ours, and a folder that was made anew
        // under its old inode. What came and went is no change.
        let is_real = |path: &PathBuf| {
            self.known.contains_key(path) || self.root.join(path).symlink_metadata().is_ok()
        };
        self.changed.extend(events.paths.into_iter().filter(is_real));
    }

    /// `renewed` is the last folder all of whose paths have been marked as changed.
    fn mend(&mut self, path: &Path, renewed: &mut Option<PathBuf>) -> io::Result<()> {
        if !self.has_folder_for(path) || self.is_only_cached(path) {
            self.forget(path);
            return Ok(());
        }
        let image = self.image.clone();
        let Some((layer, node)) = image.get(path) else {
            self.forget(path);
            return files::remove(&self.root.join(path));
        };
        let whole = self.root.join(path);
        let before = whole.symlink_metadata().ok();
        let was_as_known = before.clone().map(Seen::from) == self.known.get(path).copied();
        let was_folder = before.as_ref().is_some_and(Metadata::is_dir);
        let found = write::node(&self.root, &whole, before, layer, node, self.times)?;

        if !found.is_dir() {
            self.forget(path);
        } else if !(was_folder && was_as_known) {
            self.changed.extend(children(&self.root, path).filter(|it| image.get(it).is_none()));
            if !renewed.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                self.changed.extend(image.under(path).filter(|it| *it != path).cloned());
                *renewed = Some(path.to_owned());
            }
        }
        self.note(path, found);
        Ok(())
    }

    /// Nothing is done through a link, or through what has not been seen to be a folder.
    fn has_folder_for(&self, path: &Path) -> bool {
        path.parent().is_none_or(|it| matches!(self.known.get(it), Some(Seen::Folder { .. })))
    }

    fn is_only_cached(&self, path: &Path) -> bool {
        self.caches.iter().any(|cache| path.starts_with(cache)) && self.image.get(path).is_none()
    }

    fn note(&mut self, path: &Path, found: Metadata) {
        // A link can change only by being replaced, of which its folder tells.
        if !found.is_symlink() {
            self.watcher.take_if(|watcher| watcher.add(&self.root, path).is_err());
        }
        self.known.insert(path.to_owned(), found.into());
    }

    fn forget(&mut self, path: &Path) {
        for gone in Vec::from_iter(under(&self.known, path).map(|(it, _)| it.clone())) {
            self.known.remove(&gone);
        }
    }

    fn forget_own_writes(&mut self) {
        match &mut self.watcher {
            Some(watcher) => drop(watcher.drain()),
            None => listing::settle(self.known.values().filter_map(|seen| match seen {
                Seen::Other(stamp) => Some(stamp),
                Seen::Folder { .. } => None,
            })),
        }
    }
}

fn children<'a>(root: &Path, folder: &'a Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    entries.map(move |entry| folder.join(entry.file_name()))
}
