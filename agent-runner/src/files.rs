//! File operations that several parts of the runner need.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use rustix::fs::{Mode, OFlags};
use serde::{Serialize, de::DeserializeOwned};
use tracing::warn;

/// A reader of `path` finds the old value or the new one, never a part of either.
pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = path.with_extension("draft");
    fs::write(&draft, serde_json::to_vec(value)?)?;
    fs::rename(draft, path)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// Opens a file that an agent wrote. It may have become a link or a pipe since it was listed.
pub fn open_plain(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Reads one byte more than `limit` at most, so that the caller can tell a file that is too large.
pub fn read_past(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    open_plain(path)?.take(limit + 1).read_to_end(&mut content)?;
    Ok(content)
}

/// The paths in `folder`, or none if it cannot be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Puts the files in `folder`, and the folder itself, onto the disk.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    let folders = folder.ancestors().take(2).map(Path::to_owned);
    let sync = |path| unless_missing(File::open(path).and_then(|file| file.sync_all()));
    children(folder).chain(folders).try_for_each(sync)
}

pub fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Removes a folder, also one with read-only parts such as Go's module cache.
pub fn remove_folder(folder: &Path) {
    let removed = unless_missing(fs::remove_dir_all(folder)).or_else(|_| {
        make_writable(folder);
        fs::remove_dir_all(folder)
    });
    if let Err(error) = removed {
        warn!("cannot remove {}: {error}", folder.display());
    }
}

fn make_writable(root: &Path) {
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
            && fs::set_permissions(&path, Permissions::from_mode(0o700)).is_ok()
        {
            paths.extend(children(&path));
        }
    }
}

/// A file whose `flock` is let go when it is dropped.
pub struct Locked(pub File);

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, not yet started, shares the file.
        let _ = self.0.unlock();
    }
}
