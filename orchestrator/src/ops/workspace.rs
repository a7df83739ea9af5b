//! An attempt's workspace as a tar archive: its starting files, with what it changed laid over them.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, Read, Seek},
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use muster_protocol::{
    AttemptId,
    changes::{ChangedFile, Changes, FileChange, StartingFolder},
    evidence, prose,
};
use muster_runner::runtime::blocking;
use tar::{EntryType, Header};

use super::{Error, Result};
use crate::{
    model::{config::Mistake, packed::Packed},
    store::{Db, attempts},
};

pub async fn changes(db: &mut Db, id: AttemptId) -> Result<Changes> {
    let attempt = attempts::get(db, id).await?.ok_or_else(|| {
        Error::missing(format!("there is no attempt {id}"), "copy one from `muster report`")
    })?;
    attempt.evidence.and_then(|evidence| evidence.changes).ok_or_else(|| {
        let remedy =
            "only an agent's attempt that ran to its end, on an up-to-date runner, keeps one";
        Error::missing(format!("attempt {id} kept no workspace"), remedy)
    })
}

/// In a file with no name. No entry of it leads out of its folder, or through a link.
pub async fn archive(db: &mut Db, changes: &Changes) -> Result<File> {
    let failed = || Error::io("put the workspace together");
    let mut archive = Archive::new().map_err(failed())?;
    // From the top layer down, since a path goes to the first that has it.
    for file in &changes.files {
        if !is_inside(Path::new(&file.path)) {
            let path = prose::verbatim(&file.path, 200);
            let message =
                format!("the attempt's host reported the file {path}, outside its workspace");
            return Err(Mistake::new(message, "trust none of that host's evidence").into());
        }
        let mut content = Vec::new();
        if let Some(digest) = file.content {
            let plain = super::evidence::get(db, digest).await?.into_plain().map_err(failed())?;
            plain.take(2 * evidence::File::MAX_BYTES).read_to_end(&mut content).map_err(failed())?;
        }
        archive.add_change(file, &content).map_err(failed())?;
    }
    for folder in changes.start.iter().rev().cloned() {
        let packed = super::evidence::get(db, folder.archive).await?;
        let add = move || archive.add_folder(&folder, packed).map(|()| archive);
        archive = blocking(add).await.map_err(failed())?;
    }
    archive.finish().map_err(failed())
}

struct Archive {
    tar: tar::Builder<BufWriter<File>>,
    now: u64,
    /// The files and links so far. Nothing else may be at or below them.
    leaves: HashSet<PathBuf>,
    /// The folders that those are in.
    folders: HashSet<PathBuf>,
    removed: HashSet<PathBuf>,
}

impl Archive {
    fn new() -> io::Result<Self> {
        let tar = tar::Builder::new(BufWriter::new(tempfile::tempfile()?));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let (leaves, folders, removed) = Default::default();
        Ok(Self { tar, now, leaves, folders, removed })
    }

    fn add_change(&mut self, file: &ChangedFile, content: &[u8]) -> io::Result<()> {
        let path = Path::new(&file.path);
        // The starting version of a file that was not kept would pass for the attempt's.
        if file.change == FileChange::Removed || file.is_unkept() {
            self.removed.insert(path.to_owned());
            return Ok(());
        }
        match &file.link {
            Some(target) => self.add_link(path, Path::new(target)),
            None => self.add_file(path, file.executable, content.len() as u64, content),
        }
    }

    fn add_folder(&mut self, start: &StartingFolder, packed: Packed) -> io::Result<()> {
        for entry in tar::Archive::new(packed.into_plain()?).entries()? {
            let entry = entry?;
            let whole_path = entry.path()?.into_owned();
            let Ok(path) = whole_path.strip_prefix(&start.folder) else { continue };
            let is_hidden = start.hidden.iter().any(|hidden| is_in(&whole_path, hidden));
            if is_hidden || !is_inside(path) || self.removed.contains(path) {
                continue;
            }
            match (entry.header().entry_type(), entry.link_name()?) {
                (EntryType::Symlink, Some(target)) => self.add_link(path, &target)?,
                (EntryType::Regular, _) => {
                    let is_executable = entry.header().mode()? & 0o100 != 0;
                    self.add_file(path, is_executable, entry.size(), entry)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_file(
        &mut self,
        path: &Path,
        is_executable: bool,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let Some(mut header) = self.claim(path, EntryType::Regular) else { return Ok(()) };
        header.set_mode(if is_executable { 0o755 } else { 0o644 });
        header.set_size(size);
        self.tar.append_data(&mut header, path, content)
    }

    fn add_link(&mut self, path: &Path, target: &Path) -> io::Result<()> {
        let Some(mut header) = self.claim(path, EntryType::Symlink) else { return Ok(()) };
        self.tar.append_link(&mut header, path, target)
    }

    /// None if the path is taken, or is below a file or a link.
    fn claim(&mut self, path: &Path, kind: EntryType) -> Option<Header> {
        if self.folders.contains(path) || path.ancestors().any(|it| self.leaves.contains(it)) {
            return None;
        }
        self.leaves.insert(path.to_owned());
        self.folders.extend(path.ancestors().skip(1).map(Path::to_owned));
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(0);
        header.set_mtime(self.now);
        Some(header)
    }

    fn finish(self) -> io::Result<File> {
        let mut file = self.tar.into_inner()?.into_inner()?;
        file.rewind().map(|()| file)
    }
}

fn is_inside(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|it| matches!(it, Component::Normal(_)))
}

/// A part of `folder` may be `*`.
fn is_in(path: &Path, folder: &str) -> bool {
    let mut parts = path.iter();
    folder.split('/').all(|wanted| parts.next().is_some_and(|part| wanted == "*" || part == wanted))
        && parts.next().is_some()
}
