//! A site's files, frozen so that a browser can check them on another machine.

mod folder;

use std::{collections::BTreeMap, sync::Arc};

use crate::Digest;

/// How many hexadecimal digits of the digest make a site's id.
const ID_DIGITS: usize = 24;

/// Clones share their files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    files: Arc<BTreeMap<String, Vec<u8>>>,
    digest: Digest,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    #[error("the site has no index.html")]
    NoEntry,
    #[error("the site has more than {} files", Snapshot::MAX_FILES)]
    TooManyFiles,
    #[error("{0} is larger than {limit} MiB", limit = Snapshot::MAX_FILE_BYTES >> 20)]
    FileTooLarge(String),
    #[error("the site is larger than {} MiB", Snapshot::MAX_BYTES >> 20)]
    TooLarge,
    #[error("{0:?} is not a plain path inside the site")]
    BadPath(String),
    #[error("the site has more than {} files and folders", folder::MAX_ENTRIES)]
    TooManyEntries,
    #[error("{0:?} is more than {limit} folders deep", limit = folder::MAX_DEPTH)]
    TooDeep(String),
    #[error("{path:?} cannot be read: {cause}")]
    Unreadable { path: String, cause: String },
    #[error("the snapshot is damaged")]
    Damaged,
}

impl Snapshot {
    pub const ENTRY: &str = "index.html";
    /// Folders that are no part of a site, and hold none.
    pub const LEFT_OUT: [&str; 2] = [".git", "node_modules"];
    pub const MAX_FILES: usize = 128;
    pub const MAX_FILE_BYTES: usize = 4 << 20;
    pub const MAX_BYTES: usize = 16 << 20;

    /// Paths are relative to the site's folder, with `/` between their parts.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self, SnapshotError> {
        if files.len() > Self::MAX_FILES {
            return Err(SnapshotError::TooManyFiles);
        }
        for (path, content) in &files {
            if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
                return Err(SnapshotError::BadPath(path.clone()));
            }
            if content.len() > Self::MAX_FILE_BYTES {
                return Err(SnapshotError::FileTooLarge(path.clone()));
            }
        }
        if files.values().map(Vec::len).sum::<usize>() > Self::MAX_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        if !files.contains_key(Self::ENTRY) {
            return Err(SnapshotError::NoEntry);
        }
        Ok(Self { digest: Digest::of(encode(&files)), files: Arc::new(files) })
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    /// The digest of [`Self::encode`], so a snapshot and its blob have one name.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// `site-` and the start of the digest.
    pub fn site_id(&self) -> String {
        format!("site-{:.ID_DIGITS$}", self.digest)
    }

    /// Each file in path order: the path after its length in four bytes, then the content after
    /// its length in eight, both big-endian.
    pub fn encode(&self) -> Vec<u8> {
        encode(&self.files)
    }

    pub fn decode(mut bytes: &[u8]) -> Result<Self, SnapshotError> {
        let mut files = BTreeMap::new();
        while !bytes.is_empty() && files.len() <= Self::MAX_FILES {
            let (path, content) = take_file(&mut bytes).ok_or(SnapshotError::Damaged)?;
            files.insert(path.to_owned(), content.to_vec());
        }
        Self::new(files)
    }
}

fn encode(files: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (path, content) in files {
        bytes.extend((path.len() as u32).to_be_bytes());
        bytes.extend(path.as_bytes());
        bytes.extend((content.len() as u64).to_be_bytes());
        bytes.extend(content);
    }
    bytes
}

fn take_file<'a>(bytes: &mut &'a [u8]) -> Option<(&'a str, &'a [u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (path, rest) = rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
    let (length, rest) = rest.split_first_chunk()?;
    let (content, rest) = rest.split_at_checked(u64::from_be_bytes(*length).try_into().ok()?)?;
    *bytes = rest;
    Some((str::from_utf8(path).ok()?, content))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(paths: &[&str]) -> Result<Snapshot, SnapshotError> {
        Snapshot::new(paths.iter().map(|path| (path.to_string(), b"hi".to_vec())).collect())
    }

    #[test]
    fn the_encoding_is_fixed() {
        let snapshot = site(&["index.html"]).unwrap();
        assert_eq!(snapshot.encode(), b"\0\0\0\x0aindex.html\0\0\0\0\0\0\0\x02hi");
    }

    #[test]
    fn only_a_whole_encoding_gives_the_snapshot_back() {
        let snapshot = site(&["index.html", "css/site.css"]).unwrap();
        let bytes = snapshot.encode();

        assert_eq!(Snapshot::decode(&bytes), Ok(snapshot));
        assert!((0..bytes.len()).all(|end| Snapshot::decode(&bytes[..end]).is_err()));
    }

    #[test]
    fn a_site_needs_its_entry_and_plain_paths() {
        assert_eq!(site(&["about.html"]), Err(SnapshotError::NoEntry));
        for path in ["../secret", "/etc/passwd", "a//b"] {
            assert_eq!(site(&["index.html", path]), Err(SnapshotError::BadPath(path.into())));
        }
    }
}
