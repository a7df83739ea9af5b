//! Gives a new project a folder in `Playground`, and sends later calls there.

mod command;
mod intent;
mod names;
mod path;
mod refusal;

use std::collections::VecDeque;

use regex::{Captures, regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::{intent::Intent, path::normalise, refusal::Refusal};
use crate::{Role, Workspace, tool};

const PLAYGROUND: &str = "Playground";

const MAX_SUFFIX: u32 = 1000;
/// What is kept of a name that gets a suffix.
const MAX_BASE_CHARS: usize = 58;

/// How many paths that were read are remembered.
const REMEMBERED_READS: usize = 256;

/// What routing remembers of a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Router {
    binding: Option<Binding>,
    /// Oldest first.
    read: VecDeque<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Binding {
    /// What the model calls the project.
    name: String,
    /// Its folder in the playground: the name, perhaps with a suffix.
    folder: String,
}

impl Binding {
    fn path(&self, rest: &[&str]) -> String {
        [&[PLAYGROUND, &self.folder], rest].concat().join("/")
    }
}

/// The workspace, and how paths in it may be read.
pub(crate) struct Site<'a> {
    pub workspace: &'a dyn Workspace,
    pub rooted_paths: bool,
}

impl Site<'_> {
    /// The parts of a normalised path, if it can be read as a relative one that only leads down.
    fn parts<'a>(&self, path: &'a str) -> Option<Vec<&'a str>> {
        let parts = path::parts(path.strip_prefix('/').unwrap_or(path))?;
        let first = parts.first()?;
        (!path.starts_with('/') || is_playground(first) || self.may_unroot(first)).then_some(parts)
    }

    /// Whether `/name` can only be a slip for `name`.
    fn may_unroot(&self, name: &str) -> bool {
        let mut above = self.workspace.root().split(['/', '\\']);
        self.rooted_paths
            && names::is_descriptive(name)
            && !names::is_system(name)
            && !name.to_ascii_lowercase().contains("playground")
            && !above.any(|part| part.eq_ignore_ascii_case(name))
            && !self.workspace.host_has(name)
            && !self.workspace.has(name)
    }

    fn free_folder(&self, name: &str) -> Option<String> {
        let base = &name[..name.len().min(MAX_BASE_CHARS)];
        let suffixed = (2..=MAX_SUFFIX).map(|suffix| format!("{base}-{suffix}"));
        let mut folders = [name.to_owned()].into_iter().chain(suffixed);
        folders.find(|folder| !self.workspace.has(&format!("{PLAYGROUND}/{folder}")))
    }
}

impl Router {
    /// Takes a normalised path.
    pub fn note_read(&mut self, path: String) {
        if path.len() <= path::MAX_CHARS && !self.read.contains(&path) {
            if self.read.len() >= REMEMBERED_READS {
                self.read.pop_front();
            }
            self.read.push_back(path);
        }
    }

    /// Gives new arguments if any path in them changes. Arguments that lack what the tool needs
    /// are left for the tool to reject.
    pub fn route(
        &mut self,
        intent: &mut Intent,
        role: Role,
        arguments: &Value,
        site: &Site,
    ) -> Result<Option<Value>, Refusal> {
        let place = role.place(arguments);
        let routed = match (*intent, role, place) {
            (Intent::Unrouted, ..) => None,
            (Intent::NewProject, Role::Write, Some((_, path))) => {
                let routed = self.first_write(path, site)?;
                *intent = Intent::Continuing;
                routed
            }
            (Intent::NewProject, Role::Patch, _) => return Err(Refusal::PatchBeforeWrite),
            (Intent::NewProject, Role::Exec, _) => match tool::command(arguments) {
                Some(line) if !command::only_looks(&line) => {
                    return Err(Refusal::CommandBeforeWrite);
                }
                _ => None,
            },
            (_, Role::Exec, _) => tool::command(arguments).and_then(|line| {
                self.follow_workdir(place.map_or("", |(_, workdir)| workdir), &line, site)
            }),
            (_, Role::Patch, Some((_, patch))) => Some(self.follow_patch(patch, site)),
            (_, Role::Preview, Some((_, folder))) => self.follow_folder(folder, site),
            (.., Some((_, path))) => self.follow(path, site),
            (.., None) => None,
        };

        // Only a command can be routed without naming a place.
        let (key, written) = place.unwrap_or(("workdir", ""));
        Ok(routed.filter(|routed| routed != written).map(|routed| {
            let mut arguments = arguments.clone();
            arguments[key] = routed.into();
            arguments
        }))
    }

    /// Binds the project, unless the write belongs to something that is already there.
    fn first_write(&mut self, written: &str, site: &Site) -> Result<Option<String>, Refusal> {
        let path = normalise(written, site.workspace.root());
        let (is_rooted, was_read) = (path.starts_with('/'), self.read.contains(&path));
        if was_read && !is_rooted {
            return Ok(None);
        }
        if let Some(earlier) = self.follow(written, site).filter(|path| self.read.contains(path)) {
            return Ok(Some(earlier));
        }
        let misplaced = || suggestion(&path).map_or(Refusal::Misplaced, Refusal::BelongsAt);
        let parts = site.parts(&path).filter(|parts| !was_read && path::is_portable(parts));
        let parts = parts.ok_or_else(misplaced)?;
        let (name, file) = match &parts[..] {
            [first, name, file @ ..] if is_playground(first) => (*name, file),
            [first, _, ..] if site.workspace.has(first) => return Ok(None),
            [name, file @ ..] => (*name, file),
            [] => return Err(misplaced()),
        };
        if file.is_empty() || names::is_generic(name) {
            return Err(misplaced());
        }
        let folder = site.free_folder(name).ok_or_else(|| Refusal::NameTaken(name.into()))?;
        let binding = self.binding.insert(Binding { name: name.into(), folder });
        Ok(Some(binding.path(file)))
    }

    /// Where a later path leads, if into the project. Its names need not be portable, or
    /// `__init__.py` and `.gitignore` would be left outside.
    fn follow(&self, written: &str, site: &Site) -> Option<String> {
        let binding = self.binding.as_ref()?;
        let path = normalise(written, site.workspace.root());
        if self.read.contains(&path) {
            return None;
        }
        let parts = site.parts(&path)?;
        let rest = match &parts[..] {
            [first, name, rest @ ..] if is_playground(first) => {
                (*name == binding.name || *name == binding.folder).then_some(rest)?
            }
            [first, rest @ ..] if *first == binding.name => rest,
            [first, ..] if path.starts_with('/') || is_playground(first) => return None,
            [first, ..] if site.workspace.has(first) => return None,
            [first, rest @ ..] if *first == binding.folder => rest,
            all => all,
        };
        Some(binding.path(rest))
    }

    /// As [`Self::follow`], where the workspace itself stands for the project.
    fn follow_folder(&self, written: &str, site: &Site) -> Option<String> {
        if normalise(written, site.workspace.root()).is_empty() {
            return Some(self.binding.as_ref()?.path(&[]));
        }
        self.follow(written.trim_end_matches(['/', '\\']), site)
    }

    fn follow_workdir(&self, written: &str, line: &str, site: &Site) -> Option<String> {
        // Commands are never rewritten, so one that finds its own way there must start at the top.
        let starts_at_top = normalise(written, site.workspace.root()).is_empty();
        if starts_at_top && command::names_playground(line) {
            return None;
        }
        self.follow_folder(written, site)
    }

    fn follow_patch(&self, patch: &str, site: &Site) -> String {
        let header = regex!(r"(?mR)^(\*\*\* (?:(?:Add|Update|Delete) File|Move to): )(.+)$");
        let routed = header.replace_all(patch, |found: &Captures| {
            let path = self.follow(found[2].trim(), site);
            format!("{}{}", &found[1], path.as_deref().unwrap_or(&found[2]))
        });
        routed.into_owned()
    }
}

fn is_playground(part: &str) -> bool {
    part.eq_ignore_ascii_case(PLAYGROUND)
}

/// A path for a program or page that was given no folder of its own.
fn suggestion(path: &str) -> Option<String> {
    let parts = path::parts(path.strip_prefix('/').unwrap_or(path));
    let file = match parts.filter(|parts| path::is_portable(parts))?[..] {
        [file] => file,
        [first, file] if is_playground(first) => file,
        _ => return None,
    };
    Some(format!("{PLAYGROUND}/{}/{file}", names::folder_for(file)?))
}
