//! Works out from a log's successful calls what was in the workspace, and since when.

use muster_guard::{Listing, Role, Workspace};
use muster_transcript::{CallResult, WholeCall};

use super::{Entry, Logged, ReadCommand, Recording, Shape, patched_files};
use crate::landing::landing;

/// The highest suffix that a project's folder is given.
const MAX_SUFFIX: u32 = 1000;

/// How many of the names that one `ls` printed are believed.
const MAX_LISTED: usize = 1000;

struct History {
    written: Listing,
    /// All that has been shown to exist so far, written or not.
    known: Listing,
    /// Where the log's own guard sent the project.
    project: Option<Project>,
}

struct Project {
    /// What the model calls it.
    name: String,
    folder: String,
}

pub(super) fn trace(recording: &mut Recording) {
    let listing = Listing::new(recording.root());
    let mut history = History { written: listing.clone(), known: listing, project: None };
    let mut last_command: Option<usize> = None;

    for index in 0..recording.calls.len() {
        let call = &mut recording.calls[index];
        let look = (call.role == Role::Exec).then(|| ReadCommand::of(&call.arguments)).flatten();
        let spelled = match &look {
            Some(look) => Some(look.path.clone()),
            None => call.role.place(&call.arguments).map(|(_, path)| path.to_owned()),
        };
        let spelled = spelled.unwrap_or_default();
        let ran = !matches!(call.whole.call.result, Some(CallResult::Refused { .. }));
        let is_command = call.role == Role::Exec && look.is_none();

        if call.role != Role::Patch && !spelled.is_empty() {
            call.place = history.locate(&spelled);
        }
        let mut shown = Vec::new();
        if call.whole.call.result == Some(CallResult::Succeeded) {
            shown = history.learn(call, &spelled, look.as_ref());
            if call.place.is_none() && matches!(call.role, Role::Read | Role::Edit) {
                let name = spelled.strip_prefix('/').and_then(|below| below.split('/').next());
                recording.at_root.extend(name.map(str::to_owned));
            }
        }
        call.is_written = call.place.as_ref().is_some_and(|place| history.written.has(place));

        // A command may have made anything, so what turns up after one is not taken as older.
        let since = match last_command {
            Some(command) if call.role != Role::Write => &mut recording.calls[command].leaves,
            _ => &mut recording.found,
        };
        for entry in shown.into_iter().filter(|entry| !entry.path.is_empty()) {
            if !history.known.has(&entry.path) {
                history.known.add(&entry.path);
                since.push(entry);
            }
        }
        if is_command && ran {
            last_command = Some(index);
        }
    }
}

impl History {
    /// Where a path led when the log was written.
    fn locate(&self, spelled: &str) -> Option<String> {
        let plain = self.written.relative(spelled);
        let Some(Project { name, folder }) = &self.project else { return plain };
        let path = plain.as_deref().or(spelled.strip_prefix('/'))?;
        let below = path.strip_prefix("Playground/").unwrap_or(path);
        let inside = match below.strip_prefix(name.as_str()) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{folder}{rest}"),
            _ if self.written.has(&format!("{folder}/{path}")) => format!("{folder}/{path}"),
            _ => return plain,
        };
        self.written.relative(&inside)
    }

    /// Gives what a call that succeeded shows to exist.
    fn learn<'a>(
        &mut self,
        call: &mut Logged<'a>,
        spelled: &str,
        look: Option<&ReadCommand>,
    ) -> Vec<Entry<'a>> {
        let entry = |path: &str, shape| vec![Entry { path: path.to_owned(), shape }];
        match (call.role, call.place.as_deref(), look) {
            (Role::Write, ..) => self.learn_write(call, spelled),
            (Role::Patch, ..) => {
                let mut shown = Vec::new();
                for (path, is_made) in patched_files(spelled) {
                    match self.locate(path) {
                        Some(path) if is_made => self.write(&path),
                        Some(path) => shown.push(Entry { path, shape: Shape::File }),
                        None => {}
                    }
                }
                shown
            }
            (Role::Read, Some(place), _) => entry(place, Shape::Read(call.whole)),
            (Role::Edit, Some(place), _) => entry(place, Shape::File),
            (Role::Preview, Some(""), _) => entry("index.html", Shape::File),
            (Role::Preview, Some(place), _) => entry(&format!("{place}/index.html"), Shape::File),
            (Role::Exec, Some(place), None) => entry(place, Shape::Folder),
            (Role::Exec, Some(place), Some(ReadCommand { lists: true, .. })) => {
                listed(place, call.whole)
            }
            (Role::Exec, Some(place), Some(_)) => entry(place, Shape::Read(call.whole)),
            _ => Vec::new(),
        }
    }

    /// A project that landed in `name-3` shows that `name` and `name-2` were taken.
    fn learn_write<'a>(&mut self, call: &mut Logged, spelled: &str) -> Vec<Entry<'a>> {
        let landed = landing(call.whole).and_then(|path| self.written.relative(&path));
        let mut taken = Vec::new();
        if let Some(landed) = landed.filter(|landed| Some(landed) != call.place.as_ref()) {
            let path = call.place.as_deref().unwrap_or(spelled.trim_start_matches('/'));
            let name = path.strip_prefix("Playground/").unwrap_or(path).split('/').next();
            let folder = landed.strip_prefix("Playground/").and_then(|it| it.split_once('/'));
            if let (Some(name), Some((folder, _))) = (name, folder) {
                let suffix = folder.strip_prefix(name).and_then(|it| it.strip_prefix('-'));
                let suffix = suffix.and_then(|it| it.parse().ok()).filter(|&it| it <= MAX_SUFFIX);
                taken.extend((1..suffix.unwrap_or(1)).map(|earlier| match earlier {
                    1 => format!("Playground/{name}"),
                    _ => format!("Playground/{name}-{earlier}"),
                }));
                if folder.starts_with(name) {
                    let folder = format!("Playground/{folder}");
                    self.project = Some(Project { name: name.to_owned(), folder });
                }
            }
            call.place = Some(landed);
        }
        if let Some(place) = &call.place {
            self.write(place);
        }
        let taken = taken.iter().filter_map(|path| self.written.relative(path));
        taken.map(|path| Entry { path, shape: Shape::Folder }).collect()
    }

    fn write(&mut self, path: &str) {
        self.written.add(path);
        self.known.add(path);
    }
}

/// What `ls` printed. Only its long form tells files from folders, and else a dot must.
fn listed<'a>(folder: &str, ls: &WholeCall) -> Vec<Entry<'a>> {
    let entry = |line: &str| {
        let (name, is_folder) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => (name, !name.contains('.')),
            [mode, _, _, _, _, _, _, _, name] => (name, mode.starts_with('d')),
            _ => return None,
        };
        // Given a file, `ls` prints that file's own path.
        let is_below = !matches!(name, "." | "..") && !name.contains(['/', '\\']) && name != folder;
        let path = if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
        is_below
            .then_some(Entry { path, shape: if is_folder { Shape::Folder } else { Shape::File } })
    };
    ls.returned().text().lines().filter_map(entry).take(MAX_LISTED).collect()
}
