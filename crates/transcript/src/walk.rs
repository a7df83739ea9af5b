//! Finds the files under the paths that a user names.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Never evidence, and often huge.
const PASSED_OVER: [&str; 2] = [".git", "node_modules"];

pub struct Candidate {
    pub path: PathBuf,
    pub size: u64,
    /// Named by the user, who should hear of it if it is nothing that Muster reads.
    pub is_named: bool,
}

/// In the order of their names. Below `root`, links to files are followed, but not links to folders.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<Candidate, (PathBuf, String)>> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !PASSED_OVER.iter().any(|name| entry.file_name() == *name)
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted);

    entries.filter_map(move |entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                return Some(Err((error.path().unwrap_or(root).to_owned(), unreadable(&cause))));
            }
        };
        let is_named = entry.depth() == 0;
        match entry.path().metadata() {
            // A pipe that someone left in a folder would never end.
            Ok(found) if found.is_dir() || !(found.is_file() || is_named) => None,
            Ok(found) => {
                Some(Ok(Candidate { size: found.len(), path: entry.into_path(), is_named }))
            }
            Err(error) => is_named.then(|| Err((entry.into_path(), unreadable(&error)))),
        }
    })
}

pub fn unreadable(cause: &impl std::fmt::Display) -> String {
    format!("it cannot be read: {cause}; check its path and its permissions")
}
