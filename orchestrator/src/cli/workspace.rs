//! `muster workspace`.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use clap::Args;
use muster_protocol::{
    AttemptId,
    changes::Changes,
    prose::{self, plain},
};
use muster_runner::runtime::blocking;
use serde_json::json;

use super::{Global, backend::Backend, exit::Exit, output::warn};
use crate::{
    model::config::Mistake,
    ops::{Error, Result},
};

#[derive(Args)]
pub(super) struct Workspace {
    /// The attempt's number, from a report
    attempt: i64,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Workspace {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self { attempt, folder } = self;
        let place = folder.display();
        match folder.read_dir().map(|mut entries| entries.next().is_none()) {
            Ok(true) => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            _ => {
                let message = format!("{place} is there already, and is no empty folder");
                return Err(Mistake::new(message, "name a new one").into());
            }
        }
        let changes = write(backend, AttemptId(attempt), &folder).await?;

        let mut text = format!("Wrote the workspace of attempt {attempt} to {place}.\n");
        text.extend(changes.files.iter().map(|file| format!("  {file}\n")));
        let document =
            json!({ "attempt": attempt, "folder": place.to_string(), "changes": changes });
        global.print(&document, &text).map(|()| Exit::Success)
    }
}

/// `folder` must have nothing in it.
pub(super) async fn write(backend: &impl Backend, id: AttemptId, folder: &Path) -> Result<Changes> {
    let ((changes, archive), target) = (backend.workspace(id).await?, folder.to_owned());
    // Whatever a coordinator sends, this writes nothing outside the folder.
    let unpacked = blocking(move || tar::Archive::new(archive).unpack(target)).await;
    unpacked.map_err(Error::io(format!("write the workspace to {}", folder.display())))?;

    for file in changes.files.iter().filter(|file| file.is_unkept()) {
        warn(format_args!(
            "{} is missing: it was too large to keep, or unreadable",
            plain(&file.path)
        ));
    }
    if changes.unlisted > 0 {
        let more = prose::count(changes.unlisted, "more file");
        warn(format_args!(
            "it changed {more}, past the {} of each kind that are kept, so some here may be stale",
            Changes::MAX_FILES
        ));
    }
    Ok(changes)
}
