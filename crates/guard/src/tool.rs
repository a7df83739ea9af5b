//! What the guard knows of tools: their roles, and where their arguments are.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use muster_transcript::WRAPPER;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Write,
    Read,
    Edit,
    Patch,
    Exec,
    Process,
    Preview,
    Inspect,
    Other,
}

impl Role {
    pub fn of(tool: &str) -> Self {
        match tool {
            "write" => Self::Write,
            "read" => Self::Read,
            "edit" => Self::Edit,
            "apply_patch" => Self::Patch,
            "exec" => Self::Exec,
            "process" => Self::Process,
            "preview" | "pixel_ods_workspace_preview" => Self::Preview,
            "inspect" | "pixel_ods_workspace_preview_inspect" => Self::Inspect,
            _ => Self::Other,
        }
    }

    pub fn changes_files(self) -> bool {
        matches!(self, Self::Write | Self::Edit | Self::Patch)
    }

    /// The key and text of the argument that says where the call acts: a path, or for a patch
    /// the text whose headers do.
    pub fn place(self, arguments: &Value) -> Option<(&'static str, &str)> {
        let keys: &[&str] = match self {
            Self::Write | Self::Read | Self::Edit => &["path", "file_path"],
            Self::Patch => &["input", "patch"],
            Self::Exec => &["workdir"],
            Self::Preview => &["relativeDirectory"],
            Self::Process | Self::Inspect | Self::Other => &[],
        };
        keys.iter().find_map(|&key| Some((key, arguments[key].as_str()?)))
    }
}

/// The tool and arguments that a call comes down to, through `tool_call` or not.
pub fn unwrapped<'a>(tool: &'a str, arguments: &'a Value) -> (&'a str, &'a Value) {
    match arguments["id"].as_str() {
        // A full id is `source:provider:name`, and some models put the arguments beside it.
        Some(id) if tool == WRAPPER => {
            (id.rsplit(':').next().unwrap_or(id), arguments.get("args").unwrap_or(arguments))
        }
        _ => (tool, arguments),
    }
}

/// The shell line of a call, also where it is given as `["bash", "-lc", LINE]`.
pub(crate) fn command(arguments: &Value) -> Option<String> {
    match arguments.get("command").or(arguments.get("cmd"))? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
            Some(match words[..] {
                [_, "-c" | "-lc", line] => line.to_owned(),
                _ => words.join(" "),
            })
        }
        _ => None,
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
