//! Has the kernel tell which paths of a tree were touched, so that the others need no look.

use std::{collections::BTreeSet, path::PathBuf};

pub use self::platform::Watcher;

#[derive(Default)]
pub struct Events {
    pub paths: BTreeSet<PathBuf>,
    /// False if there may have been others.
    pub is_complete: bool,
}

#[cfg(target_os = "linux")]
mod platform {
    use std::{
        collections::HashMap,
        ffi::OsStr,
        fs, io,
        mem::MaybeUninit,
        os::{fd::OwnedFd, unix::ffi::OsStrExt},
        path::{Path, PathBuf},
        sync::{
            LazyLock,
            atomic::{AtomicUsize, Ordering},
        },
    };

    use rustix::{
        fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
        io::{Errno, ioctl_fionread},
    };

    use super::Events;

    /// Writing through a mapping shows only as the closing.
    const CHANGES: WatchFlags = WatchFlags::ATTRIB
        .union(WatchFlags::MODIFY)
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::DELETE_SELF)
        .union(WatchFlags::MOVE)
        .union(WatchFlags::MOVE_SELF)
        .union(WatchFlags::DONT_FOLLOW);

    /// How many more watches this process may take. The rest of its user's are for the jobs.
    static SPARE: LazyLock<AtomicUsize> = LazyLock::new(|| {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
        AtomicUsize::new(limit.ok().and_then(|it| it.trim().parse().ok()).unwrap_or(0) / 2)
    });

    /// Files are watched as well as folders: a folder hears nothing of a write to one of its files
    /// through a hard link from elsewhere.
    pub struct Watcher {
        queue: OwnedFd,
        paths: HashMap<i32, PathBuf>,
        has_overflowed: bool,
    }

    impl Watcher {
        pub fn new() -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, paths: HashMap::new(), has_overflowed: false })
        }

        pub fn add(&mut self, root: &Path, path: &Path) -> io::Result<()> {
            let watch = inotify::add_watch(&self.queue, root.join(path), CHANGES)?;
            if !self.paths.contains_key(&watch) {
                let taken = SPARE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |spare| {
                    spare.checked_sub(1)
                });
                taken.map_err(|_| Errno::NOSPC)?;
            }
            self.paths.insert(watch, path.to_owned());
            Ok(())
        }

        pub fn is_quiet(&self) -> bool {
            !self.has_overflowed && ioctl_fionread(&self.queue) == Ok(0)
        }

        pub fn has_overflowed(&self) -> bool {
            self.has_overflowed
        }

        pub fn drain(&mut self) -> Events {
            let mut events = Events::default();
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            loop {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(end) => {
                        events.is_complete = end == Errno::AGAIN && !self.has_overflowed;
                        return events;
                    }
                };
                self.has_overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                let Some(mut path) = self.paths.get(&event.wd()).cloned() else { continue };
                path.extend(event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())));
                events.paths.insert(path);
                if event.events().contains(ReadFlags::IGNORED) {
                    self.paths.remove(&event.wd());
                    SPARE.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
    }

    impl Drop for Watcher {
        fn drop(&mut self) {
            SPARE.fetch_add(self.paths.len(), Ordering::Relaxed);
        }
    }
}

/// Elsewhere there is none, and each job pays for a look at every path.
#[cfg(not(target_os = "linux"))]
mod platform {
    use std::{io, path::Path};

    use super::Events;

    pub enum Watcher {}

    impl Watcher {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&mut self, _: &Path, _: &Path) -> io::Result<()> {
            match *self {}
        }

        pub fn is_quiet(&self) -> bool {
            match *self {}
        }

        pub fn has_overflowed(&self) -> bool {
            match *self {}
        }

        pub fn drain(&mut self) -> Events {
            match *self {}
        }
    }
}
