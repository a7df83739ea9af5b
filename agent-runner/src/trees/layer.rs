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

/// A larger file is streamed, and keeps the path of its old tree.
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
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Owner {
    /// The tree stays where it is, so a socket in it can be linked to.
    Host,
    Job,
}

/// On the disk it is its files' bytes, then its [`Index`] as JSON, and then where that starts.
pub struct Layer {
    pub nodes: BTreeMap<PathBuf, Node>,
    content: Option<File>,
    source: Option<Source>,
}

/// The tree that a layer was taken from. Texts that name its path are given that of their new tree.
#[derive(Serialize, Deserialize)]
struct Source {
    owner: Owner,
    root: String,
    /// Whether a file names that path in which it cannot be changed, such as a program.
    is_bound: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    /// A path need not be UTF-8.
    nodes: Vec<(OsString, Node)>,
    source: Source,
}

impl Layer {
    pub fn new(nodes: BTreeMap<PathBuf, Node>, content: Option<File>) -> Self {
        Self { nodes, content, source: None }
    }

    pub fn is_a_jobs(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.owner == Owner::Job)
    }

    /// The only tree in which all of it is sure to work, if there is such a one.
    pub fn home(&self) -> Option<&Path> {
        self.source.as_ref().filter(|source| source.is_bound).map(|source| source.root.as_ref())
    }

    /// Writes these paths of `root`, as they are now, to the empty file `into`.
    pub fn save(
        root: &Path,
        paths: BTreeSet<PathBuf>,
        owner: Owner,
        mut into: File,
    ) -> io::Result<Self> {
        let mut source = Source { owner, root: root.display().to_string(), is_bound: false };
        let mut nodes = Vec::new();
        for path in paths {
            let node = match node_at(root, &path, owner, &mut into) {
                Err(error) if is_gone(&error) => Node::Removed,
                node => node.map_err(|error| about(&path, error))?,
            };
            if let (Node::File { offset, size, .. }, Owner::Job, false) =
                (&node, owner, source.is_bound)
            {
                source.is_bound = is_bound_to(&source.root, &into, *offset, *size)?;
            }
            nodes.push((path.into(), node));
        }
        let (index, start) = (Index { nodes, source }, into.stream_position()?);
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

    fn indexed(Index { nodes, source }: Index, content: File) -> Self {
        let nodes = nodes.into_iter().map(|(path, node)| (path.into(), node)).collect();
        Self { nodes, content: Some(content), source: Some(source) }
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
        if let Some((Source { root: old, .. }, new)) = self.source.as_ref().zip(root.to_str())
            && old != new
            && let Some(text) = as_text(&bytes)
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

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

fn is_bound_to(root: &str, content: &File, offset: u64, size: u64) -> io::Result<bool> {
    for start in (0..size).step_by(MAX_SMALL_BYTES as usize) {
        let mut part = vec![0; (size - start).min(MAX_SMALL_BYTES + root.len() as u64) as usize];
        content.read_exact_at(&mut part, offset + start)?;
        if memchr::memmem::find(&part, root.as_bytes()).is_some() {
            return Ok(size > MAX_SMALL_BYTES || as_text(&part).is_none());
        }
    }
    Ok(false)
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
