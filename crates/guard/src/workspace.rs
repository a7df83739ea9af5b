//! What exists on disk, as an input.

use std::collections::BTreeSet;

/// No filesystem takes a longer path, and a listing keeps every folder on the way to one.
const MAX_PATH_BYTES: usize = 4096;

/// What cannot be checked counts as existing.
pub trait Workspace {
    /// The workspace's absolute path, or nothing if that is not known.
    fn root(&self) -> &str;
    /// Whether a file or folder is at this relative path, whose parts are all plain names.
    fn has(&self, path: &str) -> bool;
    /// Whether the root of the workspace's filesystem has an entry of this name.
    fn host_has(&self, name: &str) -> bool;
}

/// A workspace that is only a list of names, for replays and tests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    root: String,
    paths: BTreeSet<String>,
    host: BTreeSet<String>,
}

impl Listing {
    pub fn new(root: impl Into<String>) -> Self {
        Self { root: root.into(), ..Self::default() }
    }

    /// Adds a file and the folders above it. The path may be spelled as a model would spell it;
    /// one that leads out of the workspace is ignored.
    pub fn add(&mut self, path: &str) {
        let Some(path) = self.relative(path).filter(|path| !self.has(path)) else { return };
        let folders = path.match_indices('/').map(|(end, _)| path[..end].to_owned());
        self.paths.extend(folders);
        self.paths.insert(path);
    }

    /// Adds an entry at the root of the filesystem.
    pub fn add_to_host(&mut self, name: &str) {
        self.host.insert(name.to_owned());
    }

    /// Where a path is inside the workspace, with no `.` or `..` left in it.
    pub fn relative(&self, path: &str) -> Option<String> {
        let path = crate::routing::normalise(path, &self.root);
        let is_absolute = path.starts_with(['/', '~']) || path.get(1..3) == Some(":/");
        if is_absolute || path.len() > MAX_PATH_BYTES {
            return None;
        }
        if !path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Some(path);
        }
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }
}

impl Workspace for Listing {
    fn root(&self) -> &str {
        &self.root
    }

    fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    fn host_has(&self, name: &str) -> bool {
        self.host.contains(name)
    }
}
