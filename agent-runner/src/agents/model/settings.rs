//! The system prompt and the guard's policy, either of which the commit may bring.

use std::{io, path::Path};

use muster_guard::Policy;
use muster_protocol::job::ModelTurn;
use muster_transcript::{TextError, read_text};

use crate::{abort::Abort, files, runtime::blocking, scope::Scope};

const MAX_FILE_BYTES: u64 = 256 << 10;

pub struct Settings {
    pub instructions: Option<String>,
    pub policy: Policy,
}

impl Settings {
    /// A file that is missing or unfit is the commit's failure.
    pub async fn read(scope: &Scope, turn: &ModelTurn) -> Result<Self, Abort> {
        let instructions = turn.instructions.as_ref().map(|path| scope.render(path)).transpose()?;
        let policy = turn.guard.as_ref().map(|path| scope.render(path)).transpose()?;
        let tree = scope.tree.clone();
        blocking(move || {
            let instructions = instructions.map(|path| text(&tree, &path, "instructions"));
            let policy = policy.map(|path| {
                Policy::parse(&text(&tree, &path, "guard")?)
                    .map_err(|error| unfit(&path, "guard", &format!("is no policy: {error}")))
            });
            Ok(Self {
                instructions: instructions.transpose()?,
                policy: policy.transpose()?.unwrap_or_default(),
            })
        })
        .await
    }
}

/// `tree` has its links resolved. `key` is the one in the config that names `path`.
fn text(tree: &Path, path: &str, key: &str) -> Result<String, Abort> {
    let unfit = |problem: &str| unfit(path, key, problem);
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => unfit("is missing"),
        _ => unfit(&format!("cannot be read: {error}")),
    };
    let file = tree.join(path).canonicalize().map_err(unreadable)?;
    if !file.starts_with(tree) {
        return Err(unfit("leads out of its tree"));
    }
    let file = files::open_plain(&file).map_err(unreadable)?;
    read_text(file, MAX_FILE_BYTES).map_err(|error| match error {
        TextError::Io(error) => unreadable(error),
        TextError::TooLarge(most) => {
            unfit(&format!("is larger than the limit of {} KiB", most >> 10))
        }
        TextError::Encoding { .. } => unfit("is not UTF-8"),
    })
}

fn unfit(path: &str, key: &str, problem: &str) -> Abort {
    Abort::Failed(format!("the commit's {path}, which the agent's `{key}` names, {problem}"))
}
