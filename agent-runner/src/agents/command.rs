//! The `command` agent: any program that takes a prompt and prints a reply.

mod logs;
mod ownership;
mod rivals;

use std::{fs, io, os::unix::fs::PermissionsExt, path::PathBuf, time::Duration};

use muster_protocol::{
    evidence::Evidence,
    job::{CommandTurn, Job},
    template::{Template, var},
};
use tokio::process::Command;

use self::{logs::Logs, ownership::Signs};
use crate::{
    abort::{Abort, OrError},
    runtime::blocking,
    scope::{self, Scope},
};

/// One for each job.
pub struct Agent {
    has_neighbours: bool,
    /// That of its last turn.
    log: Option<PathBuf>,
}

impl Agent {
    pub fn new(job: &Job) -> Self {
        Self { has_neighbours: job.slots > 1, log: None }
    }

    pub async fn drive(
        &mut self,
        scope: &Scope,
        turn: &CommandTurn,
        timeout: Duration,
    ) -> Result<Evidence, Abort> {
        if let Some(reason) = scope.missing_workspace().await {
            return Err(Abort::Failed(reason));
        }
        let scope = &scope.for_command_agent();
        let prompt = scope.render(&turn.prompt)?;
        fill_scratch(scope, turn).await?;
        let (program, command) = command(scope, turn, &prompt).await?;
        let is_argument =
            turn.command.iter().flat_map(Template::variables).any(|v| v == var::PROMPT);

        let logs = match &turn.logs {
            Some(pattern) => Some(Logs::watch(scope, pattern, &prompt).await?),
            None => None,
        };
        let process = scope.process("the agent", timeout);
        let asked = process.ask(command, (!is_argument).then_some(&prompt)).await;
        let (reply, finished) = asked.map_err(|abort| match abort {
            Abort::Error(reason) => {
                Abort::Error(format!("{reason}; check that the runner's user can run {program}"))
            }
            other => other,
        })?;

        let mut log = None;
        if let Some(logs) = logs {
            let signs = Signs::new(scope, prompt, self.log.clone(), self.has_neighbours);
            let spool = scope.spool.clone();
            let (collected, path) = blocking(move || logs.collect(signs, &spool)).await;
            (log, self.log) = (Some(collected), path.or(self.log.take()));
        }
        let (action, reply) = (scope.record(finished).await?, scope.keep(reply).await?);
        Ok(Evidence { action, reply, log, ..Evidence::default() })
    }
}

async fn fill_scratch(scope: &Scope, turn: &CommandTurn) -> Result<(), Abort> {
    let mut files = Vec::new();
    for (name, text) in &turn.scratch {
        files.push((scope.scratch.join(name), scope.render(text)?));
    }
    let folder = scope.scratch.clone();
    let written = blocking(move || {
        fs::create_dir_all(folder)?;
        files.into_iter().try_for_each(|(path, text)| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, text)
        })
    });
    written.await.or_error("the agent's scratch folder could not be written")
}

/// With its program as the config names it.
async fn command(
    scope: &Scope,
    turn: &CommandTurn,
    prompt: &str,
) -> Result<(String, Command), Abort> {
    let values = scope.values().with(var::PROMPT, prompt);
    let words = turn.command.iter().map(|word| word.render(&values));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let (program, arguments) =
        words.split_first().ok_or(Abort::Error("the agent's command is empty".to_owned()))?;
    let mut command = scope.command(locate(scope, program).await?, &scope.workspace);
    command.args(arguments);
    for (name, value) in &turn.env {
        command.env(name, scope.render(value)?);
    }
    Ok((program.clone(), command))
}

/// A program that the commit should have brought is the commit's to answer for.
async fn locate(scope: &Scope, program: &str) -> Result<PathBuf, Abort> {
    if !program.contains('/') {
        return Ok(program.into());
    }
    let path = scope::resolve(&scope.workspace, program)?;
    let Ok(inside) = path.strip_prefix(&scope.tree) else { return Ok(path) };
    let problem = match tokio::fs::metadata(&path).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => "is missing from the commit",
        Ok(file) if file.permissions().mode() & 0o111 == 0 => "is not executable in the commit",
        _ => return Ok(path),
    };
    Err(Abort::Failed(format!("the agent's program {} {problem}", inside.display())))
}
