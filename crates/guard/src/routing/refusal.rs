//! What a model is told when routing does not let a call run.

use std::fmt;

const EXAMPLE: &str = "Playground/tide-chart/index.html";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Misplaced { suggestion: Option<String> },
    NameTaken(String),
    PatchBeforeWrite,
    CommandBeforeWrite,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misplaced { suggestion: Some(path) } => write!(
                f,
                "A new project needs a folder of its own. Send the same content again with the \
                 path {path}."
            ),
            Self::Misplaced { suggestion: None } => write!(
                f,
                "A new project needs a folder of its own, named for what it is. Send the same \
                 content again with a relative path of the form Playground/<name>/<file>, such as \
                 {EXAMPLE}."
            ),
            Self::NameTaken(name) => write!(
                f,
                "Playground has no folder left for the name {name}. Send the same content again \
                 under another project name."
            ),
            Self::PatchBeforeWrite => write!(
                f,
                "A patch cannot begin a new project. Use write for its first file, with a path \
                 such as {EXAMPLE}; patches work after that."
            ),
            Self::CommandBeforeWrite => write!(
                f,
                "Commands wait until the new project has its first file. Use write with a path \
                 such as {EXAMPLE}, which makes the folders too, and then run this command."
            ),
        }
    }
}
