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
    /// With the file's content before and after, where that is known.
    pub fn add(&mut self, file: &ChangedFile, old: Option<&[u8]>, new: Option<&[u8]>) {
        let side = |is_absent: bool, prefix: &str, content: Option<&[u8]>| {
            if is_absent {
                return (NO_FILE.to_owned(), Some(String::new()));
            }
            let content = content.filter(|it| it.len() as u64 <= Changes::MAX_DIFFED_BYTES);
            let text = content.map(|it| text_of(it).into_owned()).filter(|it| !it.contains('\0'));
            (format!("{prefix}/{}", prose::plain(&file.path)), text)
        };
        let (old_name, old) = side(file.change == FileChange::Added, "a", old);
        let (new_name, new) = side(file.change == FileChange::Removed, "b", new);
        let text = match old.zip(new) {
            Some((old, new)) => {
                let diff = TextDiff::configure().deadline(self.deadline).diff_lines(&old, &new);
                diff.unified_diff().header(&old_name, &new_name).to_string()
            }
            None => format!("Files {old_name} and {new_name} differ\n"),
        };
        self.by_path.insert(file.path.clone(), text);
    }

    pub fn into_text(self) -> Option<String> {
        Some(String::from_iter(self.by_path.into_values())).filter(|text| !text.is_empty())
    }
}
