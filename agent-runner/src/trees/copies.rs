//! The folders in which jobs run. Each is lent to one job at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    io, mem,
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};
use tokio_util::sync::CancellationToken;

use super::{checkout::Checkout, copy::Copy, image::Image};
use crate::{files, runtime::blocking, state::State};

/// About what it takes to write one. A job waits so long for a copy before it makes another.
const TIME_PER_PATH: Duration = Duration::from_micros(25);

/// By their numbers.
type Free = watch::Sender<BTreeMap<usize, Copy>>;

#[derive(Default)]
pub struct Copies {
    free: Free,
    /// Those that this process knows, free or not.
    opened: Mutex<BTreeSet<usize>>,
    /// Held while one more is made.
    making: tokio::sync::Mutex<()>,
}

/// Dropping it gives the copy back as it is. The next job to borrow it undoes what this one did.
pub struct Borrowed {
    copy: Option<Copy>,
    free: Free,
}

/// Which copies will do.
#[derive(Clone, Copy)]
pub enum Wanted {
    Number(usize),
    /// Files have other times where there are caches, so jobs without any keep out of those copies.
    WithCaches(bool),
}

impl Wanted {
    /// A program that a needed job built may work only where it was built, so that copy is waited for.
    pub fn for_job(state: &State, image: &Image, caches: &[PathBuf]) -> Self {
        let home = image.home().and_then(|tree| tree.strip_prefix(state.copies()).ok()?.parent());
        home.and_then(number_of).map_or(Self::WithCaches(!caches.is_empty()), Self::Number)
    }

    fn takes(self, number: usize, has_caches: Option<bool>) -> bool {
        match self {
            Self::Number(wanted) => number == wanted,
            Self::WithCaches(wanted) => has_caches.is_none_or(|it| it == wanted),
        }
    }
}

impl Copies {
    /// A copy that matches `image`, with these caches in it.
    pub async fn borrow(
        &self,
        state: &State,
        wanted: Wanted,
        image: Image,
        caches: Vec<PathBuf>,
        stop: CancellationToken,
    ) -> io::Result<Borrowed> {
        let one_more = async {
            let making = self.making.lock().await;
            if !self.opened.lock().is_empty() {
                sleep(TIME_PER_PATH * image.paths().try_into().unwrap_or(u32::MAX)).await;
            }
            Some((self.open(state, wanted)?, making))
        };
        let (mut borrowed, _making) = tokio::select! {
            biased;
            free = self.first_free(wanted) => (free, None),
            Some((new, making)) = one_more => (new, Some(making)),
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
        let mut free = BTreeMap::new();
        self.free.send_modify(|all| free = mem::take(all));
        let on_disk = files::children(&state.copies()).filter_map(|folder| number_of(&folder));
        let unused = on_disk.filter_map(|number| self.open(state, Wanted::Number(number)));
        let copies = Vec::from_iter(free.into_values().map(|copy| self.lend(copy)).chain(unused));

        let scratch = state.scratch();
        blocking(move || {
            for mut borrowed in copies {
                if with_caches || borrowed.copy().strip().is_err() {
                    // What stays only takes up room.
                    let _ = borrowed.copy().empty(&scratch);
                }
            }
        })
        .await;
    }

    /// The lowest, so that jobs that come one after another find the same caches.
    async fn first_free(&self, wanted: Wanted) -> Borrowed {
        let mut returns = self.free.subscribe();
        loop {
            let mut taken = None;
            self.free.send_if_modified(|free| {
                let fits = |number: &usize, copy: &mut Copy| {
                    wanted.takes(*number, Some(copy.has_caches()))
                };
                taken = free.extract_if(.., fits).next();
                false
            });
            if let Some((_, copy)) = taken {
                return self.lend(copy);
            }
            // The sender is our own, and so cannot be gone.
            let _ = returns.changed().await;
        }
    }

    /// One that an earlier runner left, or a new one. None if the only one that will do is open.
    fn open(&self, state: &State, wanted: Wanted) -> Option<Borrowed> {
        let (mut opened, folder) = (self.opened.lock(), state.copies());
        let fits =
            |number: &usize| wanted.takes(*number, Copy::has_caches_on_disk(&folder, *number));
        let number = match wanted {
            Wanted::Number(number) => number,
            Wanted::WithCaches(_) => {
                (0..=usize::MAX).filter(|it| !opened.contains(it)).find(fits)?
            }
        };
        opened.insert(number).then(|| self.lend(Copy::open(&folder, number)))
    }

    fn lend(&self, copy: Copy) -> Borrowed {
        Borrowed { copy: Some(copy), free: self.free.clone() }
    }
}

impl Borrowed {
    pub fn checkout(&mut self) -> &mut Checkout {
        &mut self.copy().checkout
    }

    fn copy(&mut self) -> &mut Copy {
        self.copy.as_mut().expect("only dropping takes it")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.free.send_modify(|free| free.extend(self.copy.take().map(|copy| (copy.number, copy))));
    }
}

fn number_of(folder: &Path) -> Option<usize> {
    folder.file_name()?.to_str()?.parse().ok()
}
