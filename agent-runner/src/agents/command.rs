//! The `command` agent: any program that takes a prompt and prints a reply.

use std::{
    cmp::Reverse,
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

use super::log::{self, Earlier};
use crate::{
    listing::Listing,
    pattern::Pattern,
    runtime::blocking,
    scope::{self, Scope},
    setback::{OrError, Setback},
    spool::Spool,
};

/// OpenClaw writes a file with this ending beside each log, and it is not one.
const SIDECAR: &str = ".trajectory.jsonl";

/// A pattern may match years of logs, so only the latest are read ahead of a turn.
const LOGS_READ_AHEAD: usize = 4;

pub async fn drive(
    scope: &Scope,
    turn: &CommandTurn,
    timeout: Duration,
) -> Result<Evidence, Setback> {
    let prompt = scope.render(&turn.prompt)?;
    let values = scope.values().with(var::PROMPT, &prompt);
    let words = turn.command.iter().map(|word| word.render(&values));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let (program, arguments) =
        words.split_first().ok_or(Setback::Error("the agent's command is empty".to_owned()))?;
    let mut command = scope.command(locate(scope, program).await?, &scope.workspace);
    command.args(arguments);
    let is_argument = turn.command.iter().flat_map(Template::variables).any(|v| v == var::PROMPT);

    let watch = match &turn.logs {
        Some(pattern) => Some(Watch::start(scope, pattern).await?),
        None => None,
    };
    let process = scope.process("the agent", timeout);
    let asked = process.ask(command, (!is_argument).then_some(&prompt)).await;
    let (reply, finished) = asked.map_err(|setback| match setback {
        Setback::Error(reason) => {
            Setback::Error(format!("{reason}; check that the runner's user can run {program}"))
        }
        other => other,
    })?;

    let spool = scope.spool.clone();
    Ok(Evidence {
        action: scope.record(finished).await?,
        reply: scope.keep(reply).await?,
        log: blocking(move || watch.map(|watch| watch.collect(&spool))).await,
        ..Evidence::default()
    })
}

/// A program that the commit should have brought is the commit's to answer for.
async fn locate(scope: &Scope, program: &str) -> Result<PathBuf, Setback> {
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
    Err(Setback::Failed(format!("the agent's program {} {problem}", inside.display())))
}

/// The files that matched the agent's `logs` before the prompt.
struct Watch {
    pattern: Pattern,
    base: PathBuf,
    before: Listing,
    read_ahead: HashMap<PathBuf, Earlier>,
}

impl Watch {
    async fn start(scope: &Scope, pattern: &Template) -> Result<Self, Setback> {
        let pattern = Pattern::new(pattern, &scope.values())?;
        let base = scope::resolve(&scope.workspace, &pattern.base)?;
        blocking(move || {
            let (root, before) = list(&pattern, &base).or_error("the logs cannot be listed")?;
            let before = before.settled();
            let mut logs: Vec<_> = before.under(&root).collect();
            logs.sort_by_key(|(_, stamp)| Reverse(stamp.changed));
            let read_ahead = (logs.into_iter().take(LOGS_READ_AHEAD))
                .filter_map(|(log, stamp)| Some((log.to_owned(), Earlier::read(log, stamp.size)?)))
                .collect();
            Ok(Self { pattern, base, before, read_ahead })
        })
        .await
    }

    fn collect(mut self, spool: &Spool) -> Log {
        let (root, changed) = match list(&self.pattern, &self.base) {
            Ok((root, after)) => (root, after.changed_since(&self.before)),
            Err(error) => return Log::Missing { reason: error.to_string() },
        };
        let Some((log, _)) = changed.under(&root).max_by_key(|(_, stamp)| stamp.changed) else {
            let reason = format!("no file matching {} was written during the turn", self.pattern);
            return Log::Missing { reason };
        };
        // An older log is taken to have been added to, so its start is what it held.
        let earlier = (self.read_ahead.remove(log))
            .or_else(|| Earlier::read(log, self.before.get(log)?.size));
        log::collect(log, earlier.map_or(0, |earlier| earlier.turns_kept_in(log)), spool)
    }
}

/// Links are followed in the part of the pattern that is named outright, and nowhere below it.
fn list(pattern: &Pattern, base: &Path) -> io::Result<(PathBuf, Listing)> {
    let root = base.canonicalize().unwrap_or_else(|_| base.to_owned());
    let is_log =
        |path: &Path| pattern.matches(&root, path) && !path.to_string_lossy().ends_with(SIDECAR);
    let logs = Listing::of(&root, pattern.depth, is_log)?;
    Ok((root, logs))
}
