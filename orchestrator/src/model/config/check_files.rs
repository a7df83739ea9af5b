//! Finds the folders that `command` checks lay over a copy of the workspace.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use muster_protocol::template::{Template, Variables, var};

use super::{Case, Check, Mistake, Mistakes, Place, Placed, Written, cases};

/// The folder of a case that each of its `command` checks gets.
const OF_CASE: &str = "hidden";

/// Fills in each scenario's `check_files` and `hidden`. `repository` need not be a folder.
pub(super) fn find(
    scenarios: &mut IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    repository: &Path,
    files: &mut cases::Files,
) -> Result<(), Mistakes> {
    let (mut mistakes, mut archives) = (Mistakes::default(), HashMap::new());
    let repository = repository.canonicalize().ok();
    for placed in scenarios.values_mut() {
        let checks = &written[placed.name()].place.key("checks");
        for (index, check) in placed.scenario.checks.iter().enumerate() {
            let Check::Command { files: named, .. } = check else { continue };
            let place = checks.index(index).key("files");
            let folders = folders(named.as_ref(), placed.case.as_ref(), &place);
            for folder in folders.map_err(|mistake| mistakes.add(|| mistake)).into_iter().flatten()
            {
                let archived = archives.entry(folder.clone()).or_insert_with(|| {
                    let added = cases::add_archive(folder.clone(), files);
                    added.map_err(|error| mistakes.add(|| unusable(&place, &folder, &error))).ok()
                });
                placed.check_files.entry(index).or_default().extend(*archived);
                let inside = repository.as_ref().and_then(|top| path_in(top, &folder));
                placed
                    .hidden
                    .extend(inside.map(|path| for_every_case(&path, placed.case.as_ref())));
            }
        }
    }
    mistakes.none()
}

/// In the order in which they are laid over each other.
fn folders(
    named: Option<&Template>,
    case: Option<&Case>,
    place: &Place,
) -> Result<Vec<PathBuf>, Mistake> {
    let in_case = |path: &str| Some(case?.folder.as_ref()?.join(path)).filter(|it| it.is_dir());
    let id = case.map(|case| Variables::default().with(var::CASE_ID, &case.id));
    let named =
        named.map(|path| path.render(&id.unwrap_or_default())).transpose().map_err(|unknown| {
            place.mistake(
                unknown.to_string(),
                "in `files`, only a task set's `{{ case.id }}` has one",
            )
        })?;
    if named.as_ref().is_some_and(|path| path.trim().is_empty()) {
        return Err(place.mistake("`files` is empty", "name a folder, relative to this file"));
    }
    let named = named.map(|path| in_case(&path).unwrap_or_else(|| place.beside(&path)));
    let mut folders = Vec::from_iter(named.into_iter().chain(in_case(OF_CASE)));
    folders.dedup();
    Ok(folders)
}

fn unusable(place: &Place, folder: &Path, cause: &std::io::Error) -> Mistake {
    place.mistake(
        format!("the check's files cannot be read from {}: {cause}", folder.display()),
        "name a folder of plain files, folders and links, relative to this file or to the case's folder",
    )
}

/// Where the commit has the folder too, if the config is kept in the repository.
fn path_in(repository: &Path, folder: &Path) -> Option<String> {
    let path = folder.canonicalize().ok()?.strip_prefix(repository).ok()?.to_str()?.to_owned();
    (!path.is_empty()).then_some(path)
}

/// One case's tests say much about another's.
fn for_every_case(path: &str, case: Option<&Case>) -> String {
    let mut parts = Vec::from_iter(path.split('/'));
    // `tests/{{ case.id }}` gives `tests/*`, but a folder at the top must not hide its neighbours.
    if let Some(at) = parts.iter().rposition(|part| case.is_some_and(|case| case.id == *part))
        && parts.len() > 1
    {
        parts[at] = "*";
    }
    parts.join("/")
}
