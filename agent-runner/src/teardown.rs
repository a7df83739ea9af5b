//! Undoes a deployment before the next, with the line, tree and variables of the old one.

use std::{fs, io, path::PathBuf, time::Duration};

use muster_protocol::{
    evidence::Ending,
    job::Deploy,
    template::{Template, Variables},
};
use serde::{Deserialize, Serialize};
use tracing::{info, warn};

use crate::{
    abort::{Abort, OrError},
    files,
    runtime::blocking,
    scope::Scope,
    state::State,
};

#[derive(Serialize, Deserialize)]
pub struct Teardown {
    line: Template,
    variables: Variables,
    pub tree: PathBuf,
    timeout: Duration,
}

impl Teardown {
    /// Call this before the deployment starts, so that half of one is undone too.
    pub async fn promise(state: &State, deploy: &Deploy, scope: &Scope) -> io::Result<()> {
        let Some(line) = deploy.teardown.clone() else { return Ok(()) };
        let Scope { variables, tree, .. } = scope.clone();
        // An agent could read a case's answer in the file.
        let variables = variables.without_fields();
        let (path, timeout) = (state.teardown(), deploy.timeout);
        blocking(move || files::write_json(&path, &Self { line, variables, tree, timeout })).await
    }

    pub async fn owed(state: &State) -> Option<Self> {
        let path = state.teardown();
        blocking(move || files::read_json(&path)).await.ok()
    }

    /// Gives what to put before the next deployment's output. A failure is only told there: it is
    /// not the new commit's, and to insist would keep the host on the old one for ever.
    pub async fn run(self, state: &State, scope: &Scope) -> Result<Vec<u8>, Abort> {
        info!("tearing down the last deployment");
        let Self { line, variables, tree, timeout } = self;
        let scope = Scope { variables, tree, ..scope.clone() };
        let command = scope.shell(&line, &scope.tree);
        let mut finished = scope.process("deploy.teardown", timeout).run(command).await?;
        if let Ending::Failed { reason } | Ending::Error { reason } = &finished.ending {
            warn!("{reason}");
            finished.output = joined(finished.output, format!("muster: {reason}\n").into_bytes());
        }
        let path = state.teardown();
        let forgotten = blocking(move || files::unless_missing(fs::remove_file(path))).await;
        forgotten.or_error("the runner cannot record the teardown").map(|()| finished.output)
    }
}

/// One command's output after another's, on a line of its own.
pub fn joined(mut first: Vec<u8>, second: Vec<u8>) -> Vec<u8> {
    if first.last().is_some_and(|last| *last != b'\n') {
        first.push(b'\n');
    }
    first.extend(second);
    first
}
