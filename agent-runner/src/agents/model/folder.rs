//! The workspace as a model's tools see it: plain files and folders, and no way out.
//!
//! Each part of a path is opened from the folder before it, and never through a link. So nothing
//! that a command leaves in the workspace can lead elsewhere, even between a check and its use.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Write},
    os::fd::OwnedFd,
    path::{Component, Path, PathBuf},
};

use rustix::{
    fs::{self, AtFlags, Dir, FileType, Mode, OFlags},
    io::Errno,
};
use uuid::Uuid;

const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_PATH_BYTES: usize = 512;

/// A pipe would otherwise wait for its other end.
const PLAINLY: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

#[derive(Clone)]
pub struct Folder {
    /// With its links resolved.
    root: PathBuf,
    /// The same folder, as `{{ workspace }}` spells it.
    named: PathBuf,
}

/// A path in the workspace, with no `..` in it.
pub struct Place(Vec<String>);

pub enum Content {
    File(Vec<u8>),
    /// Sorted. The name of a folder ends in a slash.
    Names(Vec<String>),
}

impl Folder {
    pub fn new(root: &Path, named: &Path) -> Self {
        Self { root: root.to_owned(), named: named.to_owned() }
    }

    pub fn place(&self, path: &str) -> io::Result<Place> {
        if path.len() > MAX_PATH_BYTES || path.contains(char::is_control) {
            return Err(refusal(format!("a path is one line of at most {MAX_PATH_BYTES} bytes")));
        }
        let path = Path::new(path);
        let inside = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.named));
        let parts = inside.unwrap_or(path).components().filter(|part| *part != Component::CurDir);
        let names = parts.map(|part| match part {
            Component::Normal(name) => Ok(name.to_string_lossy().into_owned()),
            _ => Err(refusal("use a path inside the workspace, with no leading / and no ..")),
        });
        names.collect::<Result<_, _>>().map(Place)
    }

    /// The whole path of a folder that is reached without a link.
    pub fn subfolder(&self, place: &Place) -> io::Result<PathBuf> {
        self.descend(&place.0, false)?;
        Ok(place.0.iter().fold(self.root.clone(), |path, name| path.join(name)))
    }

    /// A folder gives at most `most_names`.
    pub fn read(&self, place: &Place, most_names: usize) -> io::Result<Content> {
        let Some((name, parents)) = place.0.split_last() else {
            return names(self.descend(&[], false)?, most_names);
        };
        let parent = self.descend(parents, false)?;
        if kind(&parent, name)? == FileType::Directory {
            return names(enter(&parent, name)?, most_names);
        }
        let file = File::from(fs::openat(&parent, name, OFlags::RDONLY | PLAINLY, Mode::empty())?);
        let mut content = Vec::new();
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content)?;
        within_limit(&content)?;
        Ok(Content::File(content))
    }

    /// Replaces the file whole, so that a failure leaves the old one, and a hard link is not
    /// written through.
    pub fn write(&self, place: &Place, content: &[u8]) -> io::Result<()> {
        within_limit(content)?;
        let (name, parents) = place.0.split_last().ok_or(Errno::ISDIR)?;
        let parent = self.descend(parents, true)?;
        let mode = match kind(&parent, name) {
            Ok(FileType::Directory) => return Err(Errno::ISDIR.into()),
            Ok(_) => {
                Mode::from_raw_mode(fs::statat(&parent, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Mode::from_raw_mode(0o666),
            Err(error) => return Err(error),
        };

        let draft = format!(".{}", Uuid::new_v4());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | PLAINLY;
        let written = File::from(fs::openat(&parent, &draft, flags, mode)?).write_all(content);
        let renamed = written.and_then(|()| Ok(fs::renameat(&parent, &draft, &parent, name)?));
        renamed.inspect_err(|_| _ = fs::unlinkat(&parent, &draft, AtFlags::empty()))
    }

    fn descend(&self, names: &[String], creates: bool) -> io::Result<OwnedFd> {
        let root = fs::open(&self.root, OFlags::DIRECTORY | PLAINLY, Mode::empty())
            .map_err(|_| refusal("the workspace was deleted or replaced"))?;
        names.iter().try_fold(root, |parent, name| {
            if creates {
                match fs::mkdirat(&parent, name, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            kind(&parent, name).and_then(|_| enter(&parent, name))
        })
    }
}

impl muster_guard::Workspace for Folder {
    fn root(&self) -> &str {
        self.root.to_str().unwrap_or_default()
    }

    fn has(&self, path: &str) -> bool {
        may_exist(&self.root.join(path))
    }

    fn host_has(&self, name: &str) -> bool {
        may_exist(&Path::new("/").join(name))
    }
}

fn may_exist(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str(".") } else { f.write_str(&self.0.join("/")) }
    }
}

/// A plain file or a folder. Anything else is an error.
fn kind(parent: &OwnedFd, name: &str) -> io::Result<FileType> {
    match FileType::from_raw_mode(fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode) {
        kind @ (FileType::RegularFile | FileType::Directory) => Ok(kind),
        FileType::Symlink => Err(refusal(format!("{name} is a link, and links are not followed"))),
        _ => Err(refusal(format!("{name} is neither a plain file nor a folder"))),
    }
}

fn enter(parent: &OwnedFd, name: &str) -> io::Result<OwnedFd> {
    Ok(fs::openat(parent, name, OFlags::DIRECTORY | PLAINLY, Mode::empty())?)
}

fn names(folder: OwnedFd, most: usize) -> io::Result<Content> {
    let mut names = Vec::new();
    for entry in Dir::new(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        if names.len() == most {
            break;
        } else if !matches!(&*name, "." | "..") {
            let slash = if entry.file_type() == FileType::Directory { "/" } else { "" };
            names.push(format!("{name}{slash}"));
        }
    }
    names.sort();
    Ok(Content::Names(names))
}

fn within_limit(content: &[u8]) -> io::Result<()> {
    if content.len() > MAX_FILE_BYTES {
        return Err(refusal(format!(
            "it is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(())
}

fn refusal(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason.into())
}
