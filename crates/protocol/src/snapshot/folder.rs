//! Reads a folder into a snapshot, without ever leaving it.
//!
//! Each entry is opened through its parent's descriptor and without following links, so this holds
//! even while something else is changing the folder.

use std::{
    collections::BTreeMap,
    ffi::CStr,
    fs::File,
    io::{self, Read},
    path::Path,
};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, open, openat, statat};

use super::{Snapshot, SnapshotError};

pub(super) const MAX_ENTRIES: usize = 4096;
pub(super) const MAX_DEPTH: usize = 32;

/// Without `NONBLOCK`, opening a pipe would wait for its writer.
const READ: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

impl Snapshot {
    /// Takes regular files only: links, pipes, devices and [`Self::LEFT_OUT`] are passed over.
    pub fn of_folder(folder: &Path) -> Result<Self, SnapshotError> {
        let root = open(folder, READ | OFlags::DIRECTORY, Mode::empty())
            .map_err(|error| unreadable(&folder.to_string_lossy(), error))?;
        let mut walk = Walk::default();
        walk.folder(&root.into(), "")?;
        Self::new(walk.files)
    }
}

#[derive(Default)]
struct Walk {
    files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
    entries: usize,
}

impl Walk {
    /// `prefix` is empty, or ends in `/`.
    fn folder(&mut self, folder: &File, prefix: &str) -> Result<(), SnapshotError> {
        if prefix.matches('/').count() > MAX_DEPTH {
            return Err(SnapshotError::TooDeep(prefix.to_owned()));
        }
        for entry in Dir::read_from(folder).map_err(|error| unreadable(prefix, error))? {
            let entry = entry.map_err(|error| unreadable(prefix, error))?;
            let name = entry.file_name().to_string_lossy();
            if matches!(&*name, "." | "..") || Snapshot::LEFT_OUT.contains(&&*name) {
                continue;
            }
            self.entries += 1;
            if self.entries > MAX_ENTRIES {
                return Err(SnapshotError::TooManyEntries);
            }

            let path = format!("{prefix}{name}");
            match open_entry(folder, entry.file_name()).map_err(|error| unreadable(&path, error))? {
                Entry::Other => {}
                _ if entry.file_name().to_str().is_err() => {
                    return Err(unreadable(&path, io::Error::other("its name is not UTF-8")));
                }
                Entry::Folder(inner) => self.folder(&inner, &format!("{path}/"))?,
                Entry::File(file) => self.file(file, path)?,
            }
        }
        Ok(())
    }

    fn file(&mut self, file: File, path: String) -> Result<(), SnapshotError> {
        let mut content = Vec::new();
        let read = file.take(Snapshot::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content);
        self.bytes += read.map_err(|error| unreadable(&path, error))?;

        if content.len() > Snapshot::MAX_FILE_BYTES {
            Err(SnapshotError::FileTooLarge(path))
        } else if self.bytes > Snapshot::MAX_BYTES {
            Err(SnapshotError::TooLarge)
        } else if self.files.len() == Snapshot::MAX_FILES {
            Err(SnapshotError::TooManyFiles)
        } else {
            self.files.insert(path, content);
            Ok(())
        }
    }
}

enum Entry {
    File(File),
    Folder(File),
    Other,
}

fn open_entry(folder: &File, name: &CStr) -> io::Result<Entry> {
    let kind = FileType::from_raw_mode(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode);
    if !matches!(kind, FileType::RegularFile | FileType::Directory) {
        return Ok(Entry::Other);
    }
    let opened = File::from(openat(folder, name, READ | OFlags::NOFOLLOW, Mode::empty())?);
    // It may have been replaced in between.
    Ok(match opened.metadata()?.file_type() {
        kind if kind.is_file() => Entry::File(opened),
        kind if kind.is_dir() => Entry::Folder(opened),
        _ => Entry::Other,
    })
}

fn unreadable(path: &str, error: impl Into<io::Error>) -> SnapshotError {
    SnapshotError::Unreadable { path: path.to_owned(), cause: error.into().to_string() }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command};

    use tempfile::TempDir;

    use super::*;

    fn site() -> (TempDir, PathBuf) {
        let outside = TempDir::new().unwrap();
        let site = outside.path().join("site");
        fs::create_dir(&site).unwrap();
        fs::write(site.join("index.html"), "hi").unwrap();
        (outside, site)
    }

    fn paths(site: &Path) -> Vec<String> {
        Snapshot::of_folder(site).unwrap().files.keys().cloned().collect()
    }

    #[test]
    fn only_the_regular_files_of_the_site_itself_are_taken() {
        let (outside, site) = site();
        fs::write(outside.path().join("private"), "no").unwrap();
        for folder in ["css", ".git", "node_modules"] {
            fs::create_dir(site.join(folder)).unwrap();
            fs::write(site.join(folder).join("a.css"), "").unwrap();
        }
        symlink("../private", site.join("file")).unwrap();
        symlink("../..", site.join("css/up")).unwrap();
        symlink("loop", site.join("loop")).unwrap();
        assert!(Command::new("mkfifo").arg(site.join("pipe")).status().unwrap().success());

        assert_eq!(paths(&site), ["css/a.css", "index.html"]);
    }

    #[test]
    fn a_linked_entry_is_no_entry_but_the_folder_may_be_named_through_a_link() {
        let (outside, site) = site();
        symlink(&site, outside.path().join("alias")).unwrap();
        assert_eq!(paths(&outside.path().join("alias")), ["index.html"]);

        fs::rename(site.join("index.html"), outside.path().join("page")).unwrap();
        symlink("../page", site.join("index.html")).unwrap();
        assert_eq!(Snapshot::of_folder(&site), Err(SnapshotError::NoEntry));
    }

    #[test]
    fn each_limit_is_a_refusal_that_names_it() {
        let refusal = |fill: &dyn Fn(&Path)| {
            let (_outside, site) = site();
            fill(&site);
            Snapshot::of_folder(&site).unwrap_err().to_string()
        };
        let sparse = |site: &Path, count: usize, bytes: u64| {
            for number in 0..count {
                File::create(site.join(number.to_string())).unwrap().set_len(bytes).unwrap();
            }
        };
        let links = |site: &Path| {
            (0..MAX_ENTRIES).for_each(|name| symlink(".", site.join(name.to_string())).unwrap());
        };

        assert_eq!(refusal(&|site| sparse(site, 1, 1 << 36)), "0 is larger than 4 MiB");
        assert_eq!(refusal(&|site| sparse(site, 5, 4 << 20)), "the site is larger than 16 MiB");
        assert_eq!(refusal(&|site| sparse(site, 128, 0)), "the site has more than 128 files");
        assert_eq!(refusal(&links), "the site has more than 4096 files and folders");
        let deep = refusal(&|site| fs::create_dir_all(site.join("a/".repeat(40))).unwrap());
        assert!(deep.ends_with("is more than 32 folders deep"), "{deep}");
        let absent = refusal(&|site| fs::remove_dir_all(site).unwrap());
        assert!(absent.contains("cannot be read: No such file"), "{absent}");
    }
}
