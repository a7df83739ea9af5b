//! Reads a call's arguments as far as a replay needs them.

use std::{collections::BTreeMap, hash::BuildHasher};

use foldhash::quality::FixedState;
use muster_transcript::{WholeCall, without_lone_surrogates};
use serde_json::{Value, json, value::RawValue};

/// What a policy reads, however long it is.
const READ_WHOLE: [&str; 7] = ["command", "cmd", "input", "patch", "path", "file_path", "url"];

const LONG_BYTES: usize = 256;

/// Most of a log is the content of files, of which a policy only asks whether it is the same.
pub(super) fn abridged(call: &WholeCall) -> Value {
    if call.arguments.is_empty() {
        // Calls that the log left out must not pass for repeats of each other.
        return json!({ "unlogged": [call.id, call.call.model_round] });
    }
    let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(call.unwrapped()) else {
        return whole_arguments(call);
    };
    let abridge = |(key, value): (String, &RawValue)| {
        let value = match value.get() {
            long if long.len() > LONG_BYTES && !READ_WHOLE.contains(&&*key) => {
                FixedState::default().hash_one(long).to_string().into()
            }
            source => parse(source),
        };
        (key, value)
    };
    Value::Object(fields.into_iter().map(abridge).collect())
}

/// Unwrapped. Those that the log left out are an empty object.
pub(crate) fn whole_arguments(call: &WholeCall) -> Value {
    if call.unwrapped().is_empty() { json!({}) } else { parse(call.unwrapped()) }
}

/// What is not JSON becomes a string.
fn parse(source: &str) -> Value {
    (source.parse())
        .or_else(|_| without_lone_surrogates(source).parse())
        .unwrap_or_else(|_| source.into())
}

/// A command that is plainly `ls` or `cat` of at most one path, whose result a workspace settles.
pub(crate) struct ReadCommand {
    pub lists: bool,
    /// As a file tool would be given it.
    pub path: String,
}

impl ReadCommand {
    pub fn of(arguments: &Value) -> Option<Self> {
        let line = arguments["command"].as_str()?;
        let is_plain = |c: char| c.is_alphanumeric() || " ./_-".contains(c);
        let is_flags = |word: &&str| {
            word.strip_prefix('-').is_some_and(|flags| flags.chars().all(|c| "1aAhl".contains(c)))
        };
        let words = line.chars().all(is_plain).then(|| line.split_whitespace())?;
        let (lists, path) = match words.filter(|word| !is_flags(word)).collect::<Vec<_>>()[..] {
            [_, path] if path.starts_with('-') => return None,
            ["ls"] => (true, "."),
            ["ls", path] => (true, path),
            ["cat", path] => (false, path),
            _ => return None,
        };
        let path = match arguments["workdir"].as_str() {
            Some(folder) if !folder.is_empty() && !path.starts_with('/') => {
                format!("{}/{path}", folder.trim_end_matches('/'))
            }
            _ => path.to_owned(),
        };
        Some(Self { lists, path })
    }
}

/// The paths in a patch's headers, each with whether the patch makes that file.
pub(crate) fn patched_files(patch: &str) -> impl Iterator<Item = (&str, bool)> {
    patch.lines().filter_map(|line| match line.strip_prefix("*** ")?.split_once(": ")? {
        ("Add File" | "Move to", path) => Some((path.trim(), true)),
        ("Update File" | "Delete File", path) => Some((path.trim(), false)),
        _ => None,
    })
}
