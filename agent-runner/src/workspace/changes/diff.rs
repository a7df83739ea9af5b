//! The unified diff of a workspace.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use muster_protocol::{
    changes::{ChangedFile, Changes, FileChange},
    prose,
};
use muster_transcript::text_of;
use similar::TextDiff;

/// After this long, the rest of the diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(5);
const NO_FILE: &str = "/dev/null";

pub struct Diff {
    by_path: BTreeMap<String, String>,
    deadline: Instant,
}

impl Default for Diff {
    fn default() -> Self {
        Self { by_path: BTreeMap::new(), deadline: Instant::now() + PATIENCE }
    }
}

impl Diff {
    /// With the file's content before and after, where that is known. False if the file may now have
    /// text that the diff does not show.
    pub fn add(&mut self, file: &ChangedFile, old: Option<&[u8]>, new: Option<&[u8]>) -> bool {
        let side = |absent_if: FileChange, prefix: &str, content: Option<&[u8]>| {
            if file.change == absent_if {
                return (NO_FILE.to_owned(), Side::Text(String::new()));
            }
            (format!("{prefix}/{}", prose::plain(&file.path)), Side::of(content))
        };
        let (old_name, old) = side(FileChange::Added, "a", old);
        let (new_name, new) = side(FileChange::Removed, "b", new);
        let (text, is_whole) = match (old, new) {
            (Side::Text(old), Side::Text(new)) => {
                let diff = TextDiff::configure().deadline(self.deadline).diff_lines(&old, &new);
                (diff.unified_diff().header(&old_name, &new_name).to_string(), true)
            }
            (_, new) => (
                format!("Files {old_name} and {new_name} differ\n"),
                matches!(new, Side::Binary)
                    || file.change == FileChange::Removed
                    || file.link.is_some(),
            ),
        };
        self.by_path.insert(file.path.clone(), text);
        is_whole
    }

    pub fn into_text(self) -> Option<String> {
        Some(String::from_iter(self.by_path.into_values())).filter(|text| !text.is_empty())
    }
}

enum Side {
    Text(String),
    Binary,
    /// Too large, or not read.
    Unseen,
}

impl Side {
    fn of(content: Option<&[u8]>) -> Self {
        let Some(content) = content else { return Self::Unseen };
        match text_of(content) {
            text if text.contains('\0') => Self::Binary,
            _ if content.len() as u64 > Changes::MAX_DIFFED_BYTES => Self::Unseen,
            text => Self::Text(text.into()),
        }
    }
}
