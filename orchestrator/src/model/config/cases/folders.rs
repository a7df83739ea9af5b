//! Cases from folders, in which each file is a field.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use super::{
    Files, MAX_TEXT_BYTES, archive,
    row::{ID, Origin, Row, field_name},
    text_of, up_to_the_limit,
};
use crate::model::config::{Mistake, Place, patterns::paths_matching};

const WORKSPACE: &str = "workspace";

pub(super) fn read(
    pattern: PathBuf,
    wanted: &[String],
    place: &Place,
    files: &mut Files,
) -> Result<Vec<Row>, Mistake> {
    let unusable = |cause: &str| {
        place.mistake(
            format!("no cases can be read from this: {cause}"),
            "name a .jsonl or .csv file, or folders as in \"tasks/*\", relative to this file",
        )
    };
    let folders = matching(&pattern).map_err(|cause| unusable(&cause))?;
    if folders.is_empty() {
        return Err(unusable("it matches no folder"));
    }
    files.patterns.push(pattern);
    let mut reader = Reader { wanted, files, text_bytes: 0 };
    up_to_the_limit(folders.into_iter().map(|folder| reader.case(folder, place)))
}

pub(super) fn matching(pattern: &Path) -> Result<Vec<PathBuf>, String> {
    let mut paths = paths_matching(pattern)?;
    paths.retain(|path| path.is_dir() && !path.file_name().is_some_and(is_litter));
    Ok(paths)
}

/// Whether an editor or a file manager left it there.
pub(super) fn is_litter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    [".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"].contains(&&*name)
        || ["._", ".#"].iter().any(|start| name.starts_with(start))
        || name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || (name.starts_with('.') && name.ends_with(".swp"))
}

struct Reader<'a> {
    wanted: &'a [String],
    files: &'a mut Files,
    text_bytes: usize,
}

impl Reader<'_> {
    fn case(&mut self, folder: PathBuf, place: &Place) -> Result<Row, Mistake> {
        let origin = Origin::Folder(folder.clone(), place.clone());
        let Some(id) = folder.file_name().and_then(OsStr::to_str) else {
            return Err(origin.mistake("this name cannot be a case's id", "give one in UTF-8"));
        };
        let mut row = Row { id: id.to_owned(), fields: Vec::new(), workspace: None, origin };
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries
            .map_err(|error| row.mistake(format!("cannot be read: {error}"), "check its rights"))?;
        for entry in entries.into_iter().filter(|entry| !is_litter(&entry.file_name())) {
            let path = entry.path();
            if entry.file_name().eq_ignore_ascii_case(WORKSPACE) {
                row.workspace = Some(archive::add(path, self.files).map_err(|error| {
                    let remedy =
                        "make it a folder of plain files, folders and links, in the limits";
                    row.mistake(format!("its `{WORKSPACE}/` cannot be used: {error}"), remedy)
                })?);
            } else if let Some(name) = self.wanted_field(&path) {
                let text = self.text(path, &row)?;
                row.fields.push((name, text));
            }
        }
        self.files.read.push(folder);
        Ok(row)
    }

    /// Any other file is never opened, so it need not be text.
    fn wanted_field(&self, path: &Path) -> Option<String> {
        let stem = path.file_stem()?.to_str().filter(|stem| !stem.starts_with('.'))?;
        let name = field_name(stem);
        (name != ID && self.wanted.contains(&name) && path.is_file()).then_some(name)
    }

    fn text(&mut self, path: PathBuf, row: &Row) -> Result<String, Mistake> {
        let source =
            text_of(path, self.files).map_err(|(cause, remedy)| row.mistake(cause, remedy))?;
        self.text_bytes += source.text.len();
        if self.text_bytes as u64 > MAX_TEXT_BYTES {
            let message =
                format!("the set's fields pass the limit of {} MiB", MAX_TEXT_BYTES >> 20);
            return Err(row.mistake(message, "move their bulk to each case's `workspace/`"));
        }
        Ok(source.text.trim_end_matches('\n').to_owned())
    }
}
