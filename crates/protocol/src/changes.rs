//! What a job has changed in its workspace, from its start to the end of one of its steps.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, prose, words};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "WorkspaceChanges")]
pub struct Changes {
    /// In the order of their paths.
    pub files: Vec<ChangedFile>,
    /// How many more there are, past the limit. They are the ones in the deepest folders.
    pub unlisted: usize,
    /// Of the text files among them, in the unified format.
    pub diff: Option<Digest>,
    /// How many of them may have text that was too large for the diff.
    pub undiffed: usize,
    /// What the workspace started with, each laid over those before it.
    pub start: Vec<StartingFolder>,
}

impl Changes {
    /// Of each kind of change.
    pub const MAX_FILES: usize = 256;
    /// Of all their contents together. One file may have [`crate::evidence::File::MAX_BYTES`].
    pub const MAX_BYTES: u64 = 32 << 20;
    /// Of either version of a file whose lines the diff shows.
    pub const MAX_DIFFED_BYTES: u64 = 1 << 20;

    /// Those that the runner made. The coordinator has the starting folders already.
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        self.files.iter().filter_map(|file| file.content).chain(self.diff)
    }

    /// Such as "added a.txt, changed b.txt and 3 more", with at most so many by name.
    pub fn describe(&self, named: usize) -> String {
        let mut items = Vec::from_iter(self.files.iter().take(named).map(ToString::to_string));
        match self.files.len() + self.unlisted - items.len() {
            0 if items.is_empty() => return "no file was changed".into(),
            0 => {}
            more => items.push(format!("{more} more")),
        }
        prose::list(items)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    /// Relative to the workspace.
    pub path: String,
    pub change: FileChange,
    /// Null for a file that was removed, is a link, could not be read or is past a limit.
    pub content: Option<Digest>,
    /// Where it leads, if it is a symbolic link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

impl ChangedFile {
    /// Whether it is there, though what it holds was not kept.
    pub fn is_unkept(&self) -> bool {
        self.change != FileChange::Removed && self.content.is_none() && self.link.is_none()
    }
}

impl fmt::Display for ChangedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.change, prose::excerpt(&self.path, 200))
    }
}

words! {
    FileChange {
        Added = "added",
        Changed = "changed",
        Removed = "removed",
    }
}

/// A folder of the commit's tree, or of a case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StartingFolder {
    /// The blob of a tar archive.
    pub archive: Digest,
    /// Its path in there, which is empty for the whole.
    pub folder: String,
    /// The archive's folders that the job did not see. A part of a path may be `*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<String>,
}
