//! The `command` agent: any program that takes a prompt and prints a reply.

use std::{
    collections::HashMap,
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use muster_protocol::{
    evidence::{Evidence, Log},
    job::CommandTurn,
    template::{Template, var},
};

use super::log::{self, LogBefore};
use crate::{
    abort::Abort,
    files,
    listing::Listing,
    runtime::blocking,
    scope::{self, Scope},
    spool::Spool,
    watch::Watch,
};

/// OpenClaw writes a file with this ending beside each log, and it is not one.
const SIDECAR: &str = ".trajectory.jsonl";

/// A pattern may match years of logs, so only the latest are read ahead of a turn.
const LOGS_READ_AHEAD: usize = 4;

pub async fn drive(
    scope: &Scope,
    turn: &CommandTurn,
    timeout: Duration,
) -> Result<Evidence, Abort> {
    if let Some(reason) = scope.missing_workspace().await {
        return Err(Abort::Failed(reason));
    }
    let prompt = scope.render(&turn.prompt)?;
    let values = scope.values().with(var::PROMPT, &prompt);
    let words = turn.command.iter().map(|word| word.render(&values));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let (program, arguments) =
        words.split_first().ok_or(Abort::Error("the agent's command is empty".to_owned()))?;
    let mut command = scope.command(locate(scope, program).await?, &scope.workspace);
    command.args(arguments);
    let is_argument = turn.command.iter().flat_map(Template::variables).any(|v| v == var::PROMPT);

    let logs = match &turn.logs {
        Some(pattern) => Some(Logs::watch(scope, pattern).await?),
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

    let spool = scope.spool.clone();
    Ok(Evidence {
        action: scope.record(finished).await?,
        reply: scope.keep(reply).await?,
        log: blocking(move || logs.map(|logs| logs.collect(&spool))).await,
        ..Evidence::default()
    })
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

/// The files that matched the agent's `logs` before the prompt.
struct Logs {
    watch: Watch,
    read_ahead: HashMap<PathBuf, LogBefore>,
}

impl Logs {
    async fn watch(scope: &Scope, pattern: &Template) -> Result<Self, Abort> {
        let watch = Watch::start(scope, pattern, &scope.workspace).await?;
        blocking(move || {
            let read_ahead = (latest_first(&watch.before).take(LOGS_READ_AHEAD))
                .filter_map(|(log, size)| Some((log.to_owned(), LogBefore::read(log, size)?)))
                .collect();
            Ok(Self { watch, read_ahead })
        })
        .await
    }

    fn collect(self, spool: &Spool) -> Log {
        let Self { watch, mut read_ahead } = self;
        let written = match watch.written() {
            Ok(written) => written,
            Err(error) => return Log::Missing { reason: error.to_string() },
        };
        let Some((log, _)) = latest_first(&written).next() else {
            let reason = format!("no file matching {} was written during the turn", watch.pattern);
            return Log::Missing { reason };
        };
        // An older log is taken to have been added to, so its start is what it held.
        let earlier =
            read_ahead.remove(log).or_else(|| LogBefore::read(log, watch.before.get(log)?.size));
        let earlier_turns = earlier.map_or(0, |earlier| earlier.turns_kept_in(log));
        log::collect(log.display(), files::open_plain(log), earlier_turns, spool)
    }
}

/// The logs among `files`, with their sizes.
fn latest_first(files: &Listing) -> impl Iterator<Item = (&Path, u64)> {
    let mut logs: Vec<_> =
        files.iter().filter(|(file, _)| !file.to_string_lossy().ends_with(SIDECAR)).collect();
    logs.sort_by_key(|(_, stamp)| stamp.changed);
    logs.into_iter().rev().map(|(log, stamp)| (log, stamp.size))
}
