//! Whose log a file is.

use crate::json::Json;

/// The first id and folder that a log gives are its session's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub id: Option<String>,
    /// The agent's working directory.
    pub cwd: Option<String>,
    /// For a subagent's log, the id of the session that started it.
    pub parent: Option<String>,
    /// Uncut, and one for each turn that has a prompt.
    pub prompts: Vec<String>,
}

impl Origin {
    pub(crate) fn identify(&mut self, id: Json, cwd: Json) {
        self.id = self.id.take().or_else(|| id.text());
        self.cwd = self.cwd.take().or_else(|| cwd.text());
    }
}
