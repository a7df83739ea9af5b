//! Runs git, and reads what it says.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use muster_protocol::prose;

use super::Error;

/// Git in `folder`, whichever repository the environment points to: Muster may run from a hook.
pub fn git(folder: impl AsRef<OsStr>) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
    for name in
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"]
    {
        git.env_remove(name);
    }
    git
}

/// What the command printed, without its last line end.
pub fn output(git: &mut Command) -> Result<String, Error> {
    let output = git.output().map_err(Error::Start)?;
    if !output.status.success() {
        return Err(refusal(&output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

/// The top of the work tree that holds `folder`.
pub fn top_of(folder: &Path) -> Result<PathBuf, Error> {
    output(git(folder).args(["rev-parse", "--show-toplevel"])).map(PathBuf::from)
}

pub(super) fn refusal(said: &[u8]) -> Error {
    Error::Refused(prose::excerpt(String::from_utf8_lossy(said).trim_start_matches("fatal: "), 400))
}
