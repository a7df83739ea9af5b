//! The folders in which jobs run. Each is lent to one job at a time, and keeps its own caches.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use muster_protocol::Digest;
use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::sleep};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{
    checkout::{Checkout, Times},
    image::Image,
    layer::Node,
    watcher::Watcher,
};
use crate::{files, runtime::blocking, state::State};

/// About what it takes to write one. A job waits so long for a copy before it makes another.
const TIME_PER_PATH: Duration = Duration::from_micros(25);
/// A user may have only 128 watchers, and the jobs may want some.
const WATCHED_COPIES: usize = 16;

const TREE: &str = "tree";
/// The caches that the last job did not name.
const SET_ASIDE: &str = "caches";
/// Lists those that are in the tree.
const IN_PLACE: &str = "caches.json";

#[derive(Default)]
pub struct Copies {
    pool: Arc<Pool>,
    /// How many there are. It is locked while one more is made.
    count: tokio::sync::Mutex<usize>,
}

struct Pool {
    free: Mutex<BTreeMap<usize, Copy>>,
    /// One for each that is free.
    permits: Semaphore,
}

impl Default for Pool {
    fn default() -> Self {
        Self { free: Mutex::default(), permits: Semaphore::new(0) }
    }
}

struct Copy {
    number: usize,
    folder: PathBuf,
    checkout: Checkout,
}

/// Dropping it gives the copy back as it is. The next job to borrow it undoes what this one did.
pub struct Borrowed {
    copy: Option<Copy>,
    pool: Arc<Pool>,
}

impl Copies {
    /// A copy that matches `image`, with these caches in it.
    pub async fn borrow(
        &self,
        state: &State,
        image: Image,
        caches: Vec<PathBuf>,
        stop: CancellationToken,
    ) -> io::Result<Borrowed> {
        let patience = TIME_PER_PATH * image.paths().try_into().unwrap_or(u32::MAX);
        let turn_to_make_one = async {
            let count = self.count.lock().await;
            if *count > 0 {
                sleep(patience).await;
            }
            count
        };
        let (mut borrowed, _making) = tokio::select! {
            biased;
            Ok(permit) = self.pool.permits.acquire() => {
                permit.forget();
                (self.first_free(), None)
            }
            mut count = turn_to_make_one => {
                let copy = Copy::open(state.copies(), *count);
                *count += 1;
                (Borrowed { copy: Some(copy), pool: self.pool.clone() }, Some(count))
            }
        };
        if borrowed.checkout().caches == caches && borrowed.checkout().surely_matches(&image) {
            return Ok(borrowed);
        }
        let scratch = state.scratch();
        blocking(move || {
            let copy = borrowed.copy();
            match copy.prepare(&image, &caches, &stop) {
                // A job may leave what cannot be undone in place, such as another user's files.
                Err(_) if !stop.is_cancelled() => {
                    copy.empty(&scratch)?;
                    copy.prepare(&image, &caches, &stop)?;
                }
                prepared => prepared?,
            }
            Ok(borrowed)
        })
        .await
    }

    pub async fn empty_free(&self, state: &State, with_caches: bool) {
        let count = self.count.lock().await;
        let mut free = Vec::new();
        while let Ok(permit) = self.pool.permits.try_acquire() {
            permit.forget();
            free.push(self.first_free());
        }
        let (folder, scratch, in_use) = (state.copies(), state.scratch(), *count);
        blocking(move || {
            let number = |copy: PathBuf| copy.file_name()?.to_str()?.parse::<usize>().ok();
            let unused = files::children(&folder).filter_map(number).filter(|it| *it >= in_use);
            let mut unused = Vec::from_iter(unused.map(|it| Copy::open(folder.clone(), it)));
            for copy in free.iter_mut().map(Borrowed::copy).chain(&mut unused) {
                let bare = Image::default().with_nodes([(PathBuf::new(), Node::FOLDER)].into());
                // What stays only takes up room.
                if with_caches || copy.prepare(&bare, &[], &CancellationToken::new()).is_err() {
                    let _ = copy.empty(&scratch);
                }
            }
        })
        .await;
    }

    /// The lowest, so that jobs that come one after another find the same caches.
    fn first_free(&self) -> Borrowed {
        let copy = self.pool.free.lock().pop_first().map(|(_, copy)| copy);
        Borrowed { copy, pool: self.pool.clone() }
    }
}

impl Borrowed {
    pub fn checkout(&mut self) -> &mut Checkout {
        &mut self.copy().checkout
    }

    fn copy(&mut self) -> &mut Copy {
        self.copy.as_mut().expect("a permit stands for a free copy, and only dropping takes it")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.pool.free.lock().extend(self.copy.take().map(|copy| (copy.number, copy)));
        self.pool.permits.add_permits(1);
    }
}

impl Copy {
    fn open(copies: PathBuf, number: usize) -> Self {
        let folder = copies.join(number.to_string());
        let watcher = (number < WATCHED_COPIES).then(Watcher::new).flatten();
        let mut checkout = Checkout::new(folder.join(TREE), watcher);
        checkout.caches = files::read_json(&folder.join(IN_PLACE)).unwrap_or_default();
        Self { number, folder, checkout }
    }

    fn empty(&mut self, scratch: &Path) -> io::Result<()> {
        let doomed = scratch.join(Uuid::new_v4().to_string());
        files::unless_missing(fs::rename(&self.folder, &doomed))?;
        *self = Self::open(self.folder.with_file_name(""), self.number);
        files::remove_folder(&doomed);
        Ok(())
    }

    fn prepare(
        &mut self,
        image: &Image,
        caches: &[PathBuf],
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let absent = caches.iter().flat_map(|cache| cache.ancestors().skip(1));
        let absent = absent.filter(|folder| image.get(folder).is_none());
        let image =
            image.clone().with_nodes(absent.map(|it| (it.to_owned(), Node::FOLDER)).collect());

        fs::create_dir_all(&self.folder)?;
        if self.folder.join(IN_PLACE).exists() {
            self.checkout.times = Times::OfWriting;
        }
        if self.checkout.caches != caches {
            self.exchange_caches(&image, caches, stop)?;
        }
        self.checkout.restore(image, || stop.is_cancelled())
    }

    fn exchange_caches(
        &mut self,
        image: &Image,
        wanted: &[PathBuf],
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let (root, folder) = (self.checkout.root().to_owned(), self.folder.join(SET_ASIDE));
        let aside = |cache: &Path| {
            folder.join(Digest::of(cache.as_os_str().as_encoded_bytes()).to_string())
        };
        let is_plain_folder =
            |path: &Path| path.is_dir() && path.canonicalize().is_ok_and(|it| it == path);
        fs::create_dir_all(&folder)?;

        for cache in std::mem::take(&mut self.checkout.caches) {
            if is_plain_folder(&root.join(&cache)) {
                files::remove(&aside(&cache))?;
                fs::rename(root.join(&cache), aside(&cache))?;
            }
            self.checkout.doubt(cache);
        }
        self.checkout.restore(image.clone(), || stop.is_cancelled())?;
        for cache in wanted.iter().filter(|cache| aside(cache).exists()) {
            let place = root.join(cache);
            if place.parent().is_some_and(is_plain_folder) {
                files::remove(&place)?;
                fs::rename(aside(cache), place)?;
            }
        }
        self.checkout.caches = wanted.to_vec();
        files::write_json(&self.folder.join(IN_PLACE), &wanted)
    }
}
