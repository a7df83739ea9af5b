//! A whole tree as it should be: layers, of which the later ones win.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::Metadata,
    io,
    ops::Bound,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use walkdir::WalkDir;

use super::layer::{Layer, Node, mode_of};
use crate::files;

#[derive(Clone, Default)]
pub struct Image(Vec<Arc<Layer>>);

impl Image {
    pub fn of(layer: impl Into<Arc<Layer>>) -> Self {
        Self(vec![layer.into()])
    }

    #[must_use]
    pub fn with(mut self, layers: impl IntoIterator<Item = Arc<Layer>>) -> Self {
        self.0.extend(layers.into_iter().filter(|layer| !layer.nodes.is_empty()));
        self
    }

    /// With a layer of folders to add, or of paths to remove with all that is under them.
    #[must_use]
    pub fn with_nodes(self, nodes: BTreeMap<PathBuf, Node>) -> Self {
        self.with([Arc::new(Layer::new(nodes, None))])
    }

    /// With the folders that it lacks above these paths.
    #[must_use]
    pub fn with_folders_for<'a>(self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let above = paths.into_iter().flat_map(|path| path.ancestors().skip(1));
        let absent = above.filter(|folder| self.get(folder).is_none());
        let absent = absent.map(|folder| (folder.to_owned(), Node::FOLDER)).collect();
        self.with_nodes(absent)
    }

    /// The paths that it has and that fit `pattern`, in which a part may be `*`.
    pub fn matching(&self, pattern: &Path) -> BTreeSet<PathBuf> {
        let start = PathBuf::from_iter(pattern.iter().take_while(|part| *part != "*"));
        let fits = |path: &&PathBuf| {
            path.iter().count() == pattern.iter().count()
                && path.iter().zip(pattern).all(|(part, wanted)| wanted == "*" || part == wanted)
        };
        self.under(&start).filter(fits).filter(|path| self.get(path).is_some()).cloned().collect()
    }

    pub fn get(&self, path: &Path) -> Option<(&Layer, &Node)> {
        let found = self.0.iter().rev().find_map(|layer| Some((&**layer, layer.nodes.get(path)?)));
        found.filter(|(_, node)| **node != Node::Removed)
    }

    /// The paths at or under `folder` of which any layer speaks.
    pub fn under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.0.iter().flat_map(move |layer| under(&layer.nodes, folder)).map(|(path, _)| path)
    }

    /// The paths that `other` may have otherwise.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a PathBuf> {
        let shared = self.0.iter().zip(&other.0).take_while(|(a, b)| Arc::ptr_eq(a, b)).count();
        self.0[shared..].iter().chain(&other.0[shared..]).flat_map(|layer| layer.nodes.keys())
    }

    /// The commit's own files at or under `folder`.
    pub fn tracked_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let nodes = self.0.first().into_iter().flat_map(move |commit| under(&commit.nodes, folder));
        nodes.filter(|(_, node)| !matches!(node, Node::Folder { .. })).map(|(path, _)| path)
    }

    /// The files that jobs wrote, each with its time.
    pub fn written_by_jobs(&self) -> impl Iterator<Item = (Duration, &PathBuf)> {
        let paths = self.0.iter().filter(|it| it.is_a_jobs()).flat_map(|it| it.nodes.keys());
        paths.filter_map(|path| match self.get(path)? {
            (_, &Node::File { modified, .. }) => Some((modified, path)),
            _ => None,
        })
    }

    /// The tree that the first of its layers to have a home is bound to.
    pub fn home(&self) -> Option<&Path> {
        self.0.iter().find_map(|layer| layer.home())
    }

    pub fn paths(&self) -> usize {
        self.0.iter().map(|layer| layer.nodes.len()).sum()
    }

    /// The paths that have changed in a folder that once matched. It goes by sizes and times, and
    /// so is not for a folder in which a job has worked.
    pub fn changes_in(&self, root: &Path) -> io::Result<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::from_iter(self.under(Path::new("")).cloned());
        // What a service has just removed is no error.
        for entry in WalkDir::new(root).into_iter().flatten() {
            let path = entry.path().strip_prefix(root).map_err(io::Error::other)?;
            if entry.metadata().is_ok_and(|found| self.matches(root, path, &found)) {
                changed.remove(path);
            } else {
                changed.insert(path.to_owned());
            }
        }
        Ok(changed)
    }

    fn matches(&self, root: &Path, path: &Path, found: &Metadata) -> bool {
        match self.get(path) {
            Some((_, &Node::Folder { mode })) => found.is_dir() && mode_of(found) == mode,
            Some((_, &Node::File { mode, modified, size, .. })) => {
                let time = found.modified().ok();
                found.is_file()
                    && (mode_of(found), found.len()) == (mode, size)
                    && time == SystemTime::UNIX_EPOCH.checked_add(modified)
            }
            Some((_, Node::Link(target))) => {
                files::link_target(root, path).is_ok_and(|found| found == *target)
            }
            Some((_, Node::Removed)) | None => false,
        }
    }
}

/// The entries at or under `folder`, which stand together because paths are ordered by their parts.
pub fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    folder: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    let from_here = map.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
    from_here.take_while(move |(path, _)| path.starts_with(folder))
}
