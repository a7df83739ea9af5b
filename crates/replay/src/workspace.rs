//! The simulated workspace: what the log shows to exist, and what the replay wrote.
//!
//! Nothing here looks at this machine, so a replay gives the same result on any.

use muster_guard::{Listing, Role, Workspace as _};
use muster_transcript::CallResult;
use serde_json::Value;

use crate::recording::{Entry, Logged, ReadCommand, Recording, patched_files};

/// Words, in lower case, of a tool that failed because of its path.
const PATH_FAILURES: [&str; 7] = [
    "escapes",
    "outside the workspace",
    "enoent",
    "no such file",
    "no such folder",
    "file not found",
    "does not exist",
];

/// Words of a refusal that was about where a call acts.
const PATH_REFUSALS: [&str; 5] = ["playground", "project", "path", "workspace", "index.html"];

/// What stands in a log in place of a result, once the turn was stopped.
const STOP_TEXTS: [&str; 2] = ["this response was stopped", "tools are switched off"];

/// Which of the log's refusals a guard overturns by letting the call through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The budget alone is replayed, and every result stands.
    Nothing,
    Paths,
    /// The guard stands in for the one that the log was written under.
    Everything,
}

/// A result that the log does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Simulated {
    /// It succeeded at this place in the workspace.
    Done(String),
    Missing(String),
    Outside(String),
    /// It never ran, and the workspace does not settle how it would have gone.
    Unknown,
}

pub(crate) struct Workspace {
    pub listing: Listing,
    /// What the replay wrote and the log did not.
    novel: Listing,
    /// Whether a call of this turn has succeeded that had not in the log.
    is_ahead: bool,
    reach: Reach,
}

impl Workspace {
    pub fn new(recording: &Recording, reach: Reach) -> Self {
        let empty = Listing::new(recording.root());
        let mut workspace = Self { listing: empty.clone(), novel: empty, is_ahead: false, reach };
        recording.at_root.iter().for_each(|name| workspace.listing.add_to_host(name));
        workspace.add(&recording.found);
        workspace
    }

    pub fn begin_turn(&mut self) {
        self.is_ahead = false;
    }

    /// Runs a call that the guard let through with these arguments. None if its logged result
    /// stands.
    pub fn run(&mut self, call: &Logged, arguments: &Value) -> Option<Simulated> {
        if self.reach == Reach::Nothing {
            return None;
        }
        let simulated = self.overturn(call, self.foresee(call.role, arguments));
        let had_succeeded = call.whole.call.result == Some(CallResult::Succeeded);
        let is_novel = matches!(simulated, Some(Simulated::Done(_)));
        self.is_ahead |= is_novel && !had_succeeded;

        if is_novel || simulated.is_none() && had_succeeded {
            for path in made_files(call.role, arguments) {
                self.listing.add(path);
                if is_novel {
                    self.novel.add(path);
                }
            }
        }
        self.add(&call.leaves);
        simulated
    }

    fn add(&mut self, entries: &[Entry]) {
        entries.iter().for_each(|entry| self.listing.add(&entry.path));
    }

    fn overturn(&self, call: &Logged, foreseen: Simulated) -> Option<Simulated> {
        let is_elsewhere = |place: &String| call.place.as_ref() != Some(place);
        let (words, was_refused) = match call.whole.call.result.as_ref()? {
            CallResult::Failed { reason } => (reason.to_lowercase(), false),
            CallResult::Refused { reason } => (reason.to_lowercase(), true),
            CallResult::Cancelled { .. } | CallResult::Unknown => return None,
            CallResult::Succeeded => {
                let is_overturned = match &foreseen {
                    Simulated::Done(place) => call.role == Role::Write && is_elsewhere(place),
                    // Of a file that no write made, the log knows better than the simulation.
                    Simulated::Missing(_) | Simulated::Outside(_) => call.is_written,
                    Simulated::Unknown => false,
                };
                return is_overturned.then_some(foreseen);
            }
        };

        let says = |any: &[&str]| any.iter().any(|part| words.contains(part));
        let is_overturned = if says(&STOP_TEXTS) && self.is_ahead {
            true
        } else if was_refused {
            self.reach == Reach::Everything || says(&PATH_REFUSALS)
        } else if let Simulated::Done(place) = &foreseen {
            let is_for_path =
                says(&PATH_FAILURES) || call.role == Role::Preview && says(&["index.html"]);
            is_for_path && (is_elsewhere(place) || self.novel.has(place))
        } else {
            false
        };
        is_overturned.then_some(foreseen)
    }

    /// How the call would go, if all that mattered were which files there are.
    fn foresee(&self, role: Role, arguments: &Value) -> Simulated {
        let reach = |path: &str, needs: Option<&str>| {
            let Some(place) = self.listing.relative(path) else {
                return Simulated::Outside(path.to_owned());
            };
            let needed = needs.map(|below| format!("{place}/{below}"));
            match needed.as_deref().map(|needed| needed.trim_matches('/')) {
                Some(needed) if !needed.is_empty() && !self.listing.has(needed) => {
                    Simulated::Missing(needed.to_owned())
                }
                _ => Simulated::Done(place),
            }
        };
        match (role, role.place(arguments)) {
            (Role::Write, Some((_, path))) => reach(path, None),
            (Role::Read | Role::Edit, Some((_, path))) => reach(path, Some("")),
            (Role::Preview, Some((_, folder))) => reach(folder, Some("index.html")),
            (Role::Patch, Some((_, patch))) => patched_files(patch)
                .map(|(path, is_made)| reach(path, (!is_made).then_some("")))
                .reduce(|all, one| if matches!(all, Simulated::Done(_)) { one } else { all })
                .unwrap_or(Simulated::Unknown),
            // A command may look beyond the workspace, where nothing is known.
            (Role::Exec, _) => ReadCommand::of(arguments)
                .map(|look| reach(&look.path, Some("")))
                .filter(|foreseen| !matches!(foreseen, Simulated::Outside(_)))
                .unwrap_or(Simulated::Unknown),
            _ => Simulated::Unknown,
        }
    }
}

/// The files that a call makes if it succeeds, as it spells them.
pub(crate) fn made_files(role: Role, arguments: &Value) -> Vec<&str> {
    match (role, role.place(arguments)) {
        (Role::Write, Some((_, path))) => vec![path],
        (Role::Patch, Some((_, patch))) => {
            patched_files(patch).filter_map(|(path, is_made)| is_made.then_some(path)).collect()
        }
        _ => Vec::new(),
    }
}
