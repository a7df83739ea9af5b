//! Fills a workspace from a folder of the commit's tree.

use std::{fs, io, os::unix::fs::symlink, path::Path};

use walkdir::WalkDir;

use crate::setback::{OrError, Setback};

/// `tree` and `workspace` have their links resolved.
pub fn copy(tree: &Path, from: &str, workspace: &Path) -> Result<(), Setback> {
    match tree.join(from).canonicalize() {
        Ok(source) if !source.starts_with(tree) => Err(Setback::Error(format!(
            "workspace_from leads out of the commit's tree; name a folder inside it, not {from}"
        ))),
        Ok(source) if source.is_dir() => copy_folder(&source, workspace)
            .or_error(format_args!("{from} could not be copied to the workspace")),
        _ => Err(Setback::Failed(format!(
            "the commit has no folder {from}, which workspace_from names"
        ))),
    }
}

/// Links are copied as links, and one that is in the way is replaced and not written through.
fn copy_folder(source: &Path, workspace: &Path) -> io::Result<()> {
    // A configured workspace may be the source itself, or lie inside it.
    let walk = WalkDir::new(source).into_iter().filter_entry(|entry| entry.path() != workspace);
    for entry in walk {
        let entry = entry?;
        let target = workspace.join(entry.path().strip_prefix(source).map_err(io::Error::other)?);
        if target.symlink_metadata().is_ok_and(|old| !old.is_dir()) {
            fs::remove_file(&target)?;
        }
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
