//! A repository on this machine: where its parts are, and what is not committed.

use std::path::{Path, PathBuf};

use super::{Error, git, output, top_of};

#[derive(Clone)]
pub(super) struct Local {
    pub folder: PathBuf,
    pub objects: String,
    /// The file that says where its history is cut, if it is.
    pub shallow: PathBuf,
}

impl Local {
    /// Git looks upward for a repository. That suits the config's own folder, but for any other
    /// it would mean testing something that the user did not name.
    pub fn at(base: &Path, path: &str) -> Result<Self, Error> {
        let folder = base.join(path);
        let is_inside = !output(git(&folder).args(["rev-parse", "--show-prefix"]))?.is_empty();
        if is_inside && folder.canonicalize().ok() != base.canonicalize().ok() {
            return Err(Error::Refused(format!(
                "{path} is only a folder inside another repository"
            )));
        }
        let path_of = |name| {
            output(git(&folder).args(["rev-parse", "--path-format=absolute", "--git-path", name]))
        };
        Ok(Self { objects: path_of("objects")?, shallow: path_of("shallow")?.into(), folder })
    }

    /// The tracked files that differ from HEAD. A renamed one is there under both names.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>, Error> {
        let mut git = git(&self.folder);
        git.args(["--no-optional-locks", "status", "--porcelain", "-z"]);
        let status = output(git.args(["--untracked-files=no", "--no-renames"]))?;
        let top = top_of(&self.folder)?;
        // Each entry is two letters, a space, and a path from the top.
        let paths = status.split_terminator('\0').filter_map(|entry| entry.get(3..));
        Ok(paths.map(|path| top.join(path)).collect())
    }
}
