//! A session made ready to play: what each call asks for, and what the log shows of the workspace.

mod arguments;
mod history;

use muster_guard::Role;
use muster_transcript::{WholeCall, WholeSession, WholeTurn};
use serde_json::Value;

pub(crate) use self::arguments::{ReadCommand, patched_files, whole_arguments};
use crate::source::Log;

pub(crate) struct Recording<'a> {
    pub session: &'a WholeSession,
    /// The calls of every turn, in order.
    calls: Vec<Logged<'a>>,
    /// What was there before the first call.
    pub found: Vec<Entry<'a>>,
    /// Names at the root of the agent's filesystem.
    pub at_root: Vec<String>,
}

pub(crate) struct Logged<'a> {
    pub whole: &'a WholeCall,
    pub role: Role,
    /// Unwrapped, with a hash in place of each long text that no policy looks into.
    pub arguments: Value,
    /// Where in the workspace it acted, under the guard that the log was written with.
    pub place: Option<String>,
    /// Whether what is at that place was put there by a write in the log, this one included.
    pub is_written: bool,
    /// For a command, what the log later shows to exist and no write explains.
    pub leaves: Vec<Entry<'a>>,
}

/// A file or folder of the workspace.
pub(crate) struct Entry<'a> {
    pub path: String,
    pub shape: Shape<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    Folder,
    /// Whose content is not known.
    File,
    Text(&'a str),
    /// A file that holds what this call read.
    Read(&'a WholeCall),
}

impl<'a> Recording<'a> {
    pub fn new(Log { session, files, .. }: &'a Log) -> Self {
        let logged = |whole: &'a WholeCall| Logged {
            whole,
            role: Role::of(&whole.call.tool),
            arguments: arguments::abridged(whole),
            place: None,
            is_written: false,
            leaves: Vec::new(),
        };
        let calls = session.turns.iter().flat_map(|turn| &turn.calls).map(logged).collect();
        let file = |(path, text): (&String, &'a Option<String>)| Entry {
            path: path.clone(),
            shape: text.as_deref().map_or(Shape::File, Shape::Text),
        };
        let found = files.iter().map(file).collect();
        let mut recording = Self { session, calls, found, at_root: Vec::new() };
        history::trace(&mut recording);
        recording
    }

    /// The workspace's path, or nothing if the log does not give it.
    pub fn root(&self) -> &'a str {
        self.session.cwd.as_deref().unwrap_or_default()
    }

    pub fn turns(&self) -> impl Iterator<Item = (&WholeTurn, &[Logged<'a>])> {
        let mut rest = &self.calls[..];
        self.session.turns.iter().map(move |turn| {
            let calls;
            (calls, rest) = rest.split_at(turn.calls.len());
            (turn, calls)
        })
    }
}
