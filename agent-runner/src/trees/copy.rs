//! One of the folders in which jobs run, with the caches that it keeps.

use std::{
    collections::BTreeSet,
    fs, io, mem,
    path::{Path, PathBuf},
};

use muster_protocol::Digest;
use tokio_util::sync::CancellationToken;

use super::{
    checkout::{Checkout, Times},
    image::Image,
    layer::Node,
    watcher::Watcher,
};
use crate::files;

/// A user may have only 128 watchers, and the jobs may want some.
const WATCHED_COPIES: usize = 16;

const TREE: &str = "tree";
/// The caches that the last job did not name.
const SET_ASIDE: &str = "caches";
/// Lists those that are in the tree.
const IN_PLACE: &str = "caches.json";

pub struct Copy {
    pub number: usize,
    folder: PathBuf,
    pub checkout: Checkout,
}

impl Copy {
    pub fn open(copies: &Path, number: usize) -> Self {
        let folder = copies.join(number.to_string());
        let watcher = (number < WATCHED_COPIES).then(Watcher::new).flatten();
        let mut checkout = Checkout::new(folder.join(TREE), watcher);
        if let Ok(caches) = files::read_json(&folder.join(IN_PLACE)) {
            (checkout.caches, checkout.times) = (caches, Times::OfWriting);
        }
        Self { number, folder, checkout }
    }

    /// In its tree, or set aside.
    pub fn has_caches(&self) -> bool {
        self.checkout.times == Times::OfWriting
    }

    /// None if there is no such copy yet.
    pub fn has_caches_on_disk(copies: &Path, number: usize) -> Option<bool> {
        let folder = copies.join(number.to_string());
        folder.exists().then(|| folder.join(IN_PLACE).exists())
    }

    pub fn empty(&mut self, scratch: &Path) -> io::Result<()> {
        files::unless_missing(files::discard(&self.folder, scratch))?;
        *self = Self::open(&self.folder.with_file_name(""), self.number);
        Ok(())
    }

    /// Removes all but its caches.
    pub fn strip(&mut self) -> io::Result<()> {
        let bare = Image::default().with_nodes([(PathBuf::new(), Node::FOLDER)].into());
        self.prepare(&bare, &[], &CancellationToken::new())
    }

    pub fn prepare(
        &mut self,
        image: &Image,
        caches: &[PathBuf],
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let image = image.clone().with_folders_for(caches);
        fs::create_dir_all(&self.folder)?;
        if self.checkout.caches != caches {
            self.exchange_caches(&image, caches, stop)?;
        }
        caches.iter().try_for_each(|cache| self.remove_untracked(cache, &image))?;
        self.checkout.restore(image, || stop.is_cancelled())
    }

    fn exchange_caches(
        &mut self,
        image: &Image,
        wanted: &[PathBuf],
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let root = self.checkout.root().to_owned();
        self.checkout.times = Times::OfWriting;
        fs::create_dir_all(self.folder.join(SET_ASIDE))?;

        for cache in mem::take(&mut self.checkout.caches) {
            if is_plain_folder(&root.join(&cache)) {
                files::remove(&self.aside(&cache))?;
                fs::rename(root.join(&cache), self.aside(&cache))?;
            }
            self.checkout.doubt(cache);
        }
        self.checkout.restore(image.clone(), || stop.is_cancelled())?;
        for cache in wanted.iter().filter(|cache| self.aside(cache).exists()) {
            let place = root.join(cache);
            if place.parent().is_some_and(is_plain_folder) {
                files::remove(&place)?;
                fs::rename(self.aside(cache), place)?;
            }
        }
        self.checkout.caches = wanted.to_vec();
        files::write_json(&self.folder.join(IN_PLACE), &wanted)
    }

    /// A file that an earlier commit had in the cache must not outlive its removal.
    fn remove_untracked(&self, cache: &Path, image: &Image) -> io::Result<()> {
        let list = self.aside(cache).with_extension("json");
        let before: BTreeSet<PathBuf> = files::read_json(&list).unwrap_or_default();
        let now = image.tracked_under(cache).filter(|path| path.to_str().is_some());
        let now = BTreeSet::from_iter(now.cloned());
        for gone in before.difference(&now).map(|path| self.checkout.root().join(path)) {
            if gone.parent().is_some_and(is_plain_folder) {
                files::remove(&gone)?;
            }
        }
        if before == now { Ok(()) } else { files::write_json(&list, &now) }
    }

    fn aside(&self, cache: &Path) -> PathBuf {
        let name = Digest::of(cache.as_os_str().as_encoded_bytes());
        self.folder.join(SET_ASIDE).join(name.to_string())
    }
}

fn is_plain_folder(path: &Path) -> bool {
    path.is_dir() && path.canonicalize().is_ok_and(|it| it == path)
}
