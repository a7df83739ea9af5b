//! Where the parts of a repository on this machine are.

use std::path::{Path, PathBuf};

use super::{Error, git, output};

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
}
