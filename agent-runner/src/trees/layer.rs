//! Some of a tree's paths as they should be: all of a commit's, or those that something changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{File, Metadata},
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::files;

/// A larger file is streamed, and is not searched for the path of its tree.
const MAX_SMALL_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    Folder {
        mode: u32,
    },
    /// Its time is counted from 1970, and its bytes are in the layer's content.
    File {
        mode: u32,
        modified: Duration,
        offset: u64,
        size: u64,
    },
    Link(OsString),
    Removed,
}

impl Node {
    pub const FOLDER: Self = Self::Folder { mode: 0o755 };

    pub fn file(mode: u32, modified: SystemTime, offset: u64, size: u64) -> Self {
        let modified = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self::File { mode, modified, offset, size }
    }
}

pub fn mode_of(found: &Metadata) -> u32 {
    found.mode() & 0o7777
}

/// Whose tree a layer is taken from.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// The tree stays where it is, so a socket in it can be linked to.
    Host,
    /// The tree is another job's next, so scripts that name its path must be given their new one.
    Job,
}

/// On the disk it is its files' bytes, then its [`Index`] as JSON, and then where that starts.
pub struct Layer {
    pub nodes: BTreeMap<PathBuf, Node>,
    content: Option<File>,
    made_in: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Index {
    /// A path need not be UTF-8.
    nodes: Vec<(OsString, Node)>,
    made_in: Option<String>,
}

impl Layer {
    pub fn new(nodes: BTreeMap<PathBuf, Node>, content: Option<File>) -> Self {
        Self { nodes, content, made_in: None }
    }

    /// Writes these paths of `root`, as they are now, to the empty file `into`.
    pub fn save(
        root: &Path,
        paths: BTreeSet<PathBuf>,
        owner: Owner,
        mut into: File,
    ) -> io::Result<Self> {
        let mut nodes = Vec::new();
        for path in paths {
            let node = match node_at(root, &path, owner, &mut into) {
                Err(error) if is_gone(&error) => Node::Removed,
                node => node.map_err(|error| about(&path, error))?,
            };
            nodes.push((path.into(), node));
        }
        let made_in = root.to_str().filter(|_| owner == Owner::Job).map(str::to_owned);
        let (index, start) = (Index { nodes, made_in }, into.stream_position()?);
        let mut end = BufWriter::new(&into);
        serde_json::to_writer(&mut end, &index)?;
        end.write_all(&start.to_le_bytes()).and_then(|()| end.flush())?;
        drop(end);
        Ok(Self::indexed(index, into))
    }

    pub fn load(path: &Path) -> io::Result<Self> {
        let (file, mut start) = (File::open(path)?, [0; 8]);
        let end = file.metadata()?.len().saturating_sub(start.len() as u64);
        file.read_exact_at(&mut start, end)?;
        let offset = u64::from_le_bytes(start);
        let index = serde_json::from_reader(BufReader::new(Section { file: &file, offset, end }))?;
        Ok(Self::indexed(index, file))
    }

    fn indexed(Index { nodes, made_in }: Index, content: File) -> Self {
        let nodes = nodes.into_iter().map(|(path, node)| (path.into(), node)).collect();
        Self { nodes, content: Some(content), made_in }
    }

    /// The bytes of one of its files as they should be in `root`, and how many they are.
    pub fn read(
        &self,
        offset: u64,
        size: u64,
        root: &Path,
    ) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let file = self.content.as_ref().ok_or(io::ErrorKind::UnexpectedEof)?;
        if size > MAX_SMALL_BYTES {
            return Ok((Box::new(Section { file, offset, end: offset + size }), size));
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, offset)?;
        if let Some((old, new)) = self.made_in.as_ref().zip(root.to_str())
            && old != new
            && let Ok(text) = str::from_utf8(&bytes)
            && !text.contains('\0')
        {
            bytes = text.replace(old, new).into();
        }
        let size = bytes.len() as u64;
        Ok((Box::new(io::Cursor::new(bytes)), size))
    }
}

fn node_at(root: &Path, path: &Path, owner: Owner, content: &mut File) -> io::Result<Node> {
    let found = root.join(path).symlink_metadata()?;
    Ok(if found.is_dir() {
        // Its children could not be written otherwise.
        Node::Folder { mode: mode_of(&found) | 0o700 }
    } else if found.is_symlink() {
        Node::Link(files::link_target(root, path)?.into())
    } else if found.is_file() {
        let (file, offset) = (files::open_plain(&root.join(path))?, content.stream_position()?);
        let size = io::copy(&mut file.take(found.len()), content)?;
        Node::file(mode_of(&found), found.modified()?, offset, size)
    } else if owner == Owner::Host {
        Node::Link(root.join(path).into())
    } else {
        Node::Removed
    })
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Reads a part of a file that other threads read too.
struct Section<'a> {
    file: &'a File,
    offset: u64,
    end: u64,
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        self.file.read_exact_at(&mut buffer[..wanted], self.offset)?;
        self.offset += wanted as u64;
        Ok(wanted)
    }
}
