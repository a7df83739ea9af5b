//! The files in which changes cannot be merged.

use std::fmt;

use muster_protocol::prose;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Conflicts {
    pub conflicts: Vec<Conflict>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Conflict {
    pub refs: Vec<String>,
    pub files: Vec<String>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} conflict in {}", prose::list(&self.refs), prose::list(&self.files))
    }
}

impl fmt::Display for Conflicts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<String> = self.conflicts.iter().map(ToString::to_string).collect();
        f.write_str(&prose::plain(&each.join("; ")))
    }
}
