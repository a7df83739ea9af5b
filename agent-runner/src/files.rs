//! File operations that several parts of the runner need.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use rustix::fs::{Mode, OFlags};
use serde::{Serialize, de::DeserializeOwned};
use tracing::warn;
use uuid::Uuid;
use walkdir::WalkDir;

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

/// Removes whatever is at `path`, also a folder with read-only parts such as Go's module cache.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => fs::remove_file(path),
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            make_writable(path);
            fs::remove_dir_all(path)
        }
        _ => Ok(()),
    }
}

/// As [`remove`], where what stays only takes up room.
pub fn remove_folder(folder: &Path) {
    if let Err(error) = remove(folder) {
        warn!("cannot remove {}: {error}", folder.display());
    }
}

/// As [`remove_folder`], but it first moves to `scratch`, so that no part of it stays in its place.
pub fn discard(folder: &Path, scratch: &Path) -> io::Result<()> {
    let doomed = scratch.join(Uuid::new_v4().to_string());
    fs::rename(folder, &doomed).map(|()| remove_folder(&doomed))
}

/// Lays `source` over `target`. What is in the way is replaced, and no link is written through.
pub fn copy_folder(source: &Path, target: &Path) -> io::Result<()> {
    // A named workspace may be the source itself, or lie inside it.
    for entry in WalkDir::new(source).into_iter().filter_entry(|entry| entry.path() != target) {
        let entry = entry?;
        let path = entry.path().strip_prefix(source).map_err(io::Error::other)?;
        let (copy, kind) = (target.join(path), entry.file_type());
        if kind.is_dir() && copy.symlink_metadata().is_ok_and(|old| old.is_dir()) {
            make_writable_folder(&copy)?;
            continue;
        }
        remove(&copy)?;
        if kind.is_dir() {
            fs::create_dir(copy)?;
        } else if kind.is_symlink() {
            symlink(link_target(source, path)?, copy)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), &copy)?;
            File::open(copy)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

/// That of the link at `path` in `root`. One inside `root` is made relative, so that in a copy the
/// link leads to the copy.
pub fn link_target(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let target = fs::read_link(root.join(path))?;
    let Ok(inside) = target.strip_prefix(root) else { return Ok(target) };
    let up = path.iter().skip(1).map(|_| Path::new(".."));
    Ok([Path::new(".")].into_iter().chain(up).chain([inside]).collect())
}

fn make_writable_folder(folder: &Path) -> io::Result<()> {
    let mode = folder.metadata()?.permissions().mode();
    if mode & 0o700 == 0o700 {
        return Ok(());
    }
    fs::set_permissions(folder, Permissions::from_mode(mode | 0o700))
}

fn make_writable(root: &Path) {
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
            && make_writable_folder(&path).is_ok()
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
