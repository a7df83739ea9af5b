//! A corpus through the guard of a change's base and that of its head.
//!
//! It happens here and not on the coordinator, because a guard may be a program of the commit's.

use std::{
    ffi::OsString,
    fs::File,
    path::Path,
    time::{Duration, Instant},
};

use muster_protocol::{
    evidence::{Ending, Evidence, Execution},
    prose,
    replay::{BASE, CORPUS, Difference, HEAD, Summary, Unreplayed},
};
use muster_replay::{Decision, Guard, GuardFile, Kind, Program, Replay, Source, Step};
use muster_transcript::redact::Redactor;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    abort::{Abort, OrError},
    process::{self, Tag},
    runtime::blocking,
    scope::Scope,
};

const MAX_TEXT_CHARS: usize = 200;

/// What a guard's program has more, or less, than the runner.
type Environment = Vec<(OsString, Option<OsString>)>;

pub async fn run(scope: &Scope, guard: &str, limit: Duration) -> Result<Evidence, Abort> {
    let (tag, interrupted) =
        (Tag::of_job(scope.spool.lease).for_command(), scope.stop.child_token());
    let environment = environment(scope, tag);

    let (tree, guard, redactor) =
        (scope.tree.clone(), guard.to_owned(), scope.spool.redactor.clone());
    let (start, stop) = (Instant::now(), interrupted.clone());
    let replayed = blocking(move || compare(&tree, &guard, &environment, &redactor, stop));
    let time_up = async {
        sleep(limit).await;
        interrupted.cancel();
        std::future::pending().await
    };
    let summary = tokio::select! {
        summary = replayed => summary,
        never = time_up => never,
    };
    process::end_tagged(tag).await;

    let (ending, reply) = match summary {
        _ if scope.stop.is_cancelled() => return Err(Abort::Stopped),
        _ if interrupted.is_cancelled() => (process::timed_out("the replay", limit), None),
        Err(reason) => (Ending::Failed { reason }, None),
        Ok(summary) => {
            let json = serde_json::to_vec(&summary).or_error("the replay cannot be told")?;
            (Ending::Completed, scope.keep(json).await?)
        }
    };
    let action = Execution { ending, duration: start.elapsed(), ..Execution::default() };
    Ok(Evidence { action, reply, ..Evidence::default() })
}

/// That of any other command of the job, except that a guard starts in a folder of its own.
fn environment(scope: &Scope, tag: Tag) -> Environment {
    let mut never_run = scope.command("guard", &scope.tree);
    never_run.env_remove("PWD").env(tag.to_string(), "1");
    let changes = never_run.as_std().get_envs();
    changes.map(|(name, value)| (name.to_owned(), value.map(ToOwned::to_owned))).collect()
}

fn compare(
    tree: &Path,
    guard: &str,
    environment: &Environment,
    redactor: &Redactor,
    interrupted: CancellationToken,
) -> Result<Summary, String> {
    let load = |side| {
        load(&tree.join(side), guard, environment)
            .map_err(|why| format!("{guard} of the {side} {why}"))
    };
    let replay = Replay { guard: load(BASE)?, against: Some(load(HEAD)?), interrupted };
    let corpus = tree.join(CORPUS);
    let text = |text: &str| prose::excerpt(&redactor.text(text), MAX_TEXT_CHARS);
    let name = |file: &str| {
        text(&Path::new(file).strip_prefix(&corpus).unwrap_or(file.as_ref()).to_string_lossy())
    };

    let mut summary = Summary::default();
    replay.run(Source::under(&corpus), |session| match session {
        Ok(replayed) => {
            summary.sessions += 1;
            let Some(muster_replay::Difference { file, first, .. }) = replayed.difference else {
                return;
            };
            match first.kind {
                Kind::Decision => summary.decisions += 1,
                Kind::Wording => summary.wordings += 1,
            }
            summary.differences.push(Difference {
                file: name(&file),
                turn: first.turn,
                call: first.call,
                tool: text(&first.tool),
                kind: first.kind,
                base: text(&describe_decision(first.guard.as_ref())),
                head: text(&describe_decision(first.against.as_ref())),
            });
        }
        Err(error) => {
            summary.unreplayed += 1;
            summary
                .errors
                .push(Unreplayed { file: name(&error.file), reason: text(&error.reason) });
        }
    });
    if summary.sessions + summary.unreplayed == 0 {
        return Err("the corpus holds no session".to_owned());
    }
    summary.differences.sort_by_key(|difference| difference.kind);
    summary.differences.truncate(Summary::MAX_LISTED);
    summary.errors.truncate(Summary::MAX_LISTED);
    Ok(summary)
}

/// The error follows the file's name.
fn load(side: &Path, guard: &str, environment: &Environment) -> Result<Guard, String> {
    let path = side.join(guard);
    let text = (File::open(&path).map_err(Into::into))
        .and_then(|file| muster_transcript::read_text(file, GuardFile::MAX_BYTES))
        .map_err(|error| format!("cannot be read: {error}"))?;
    match GuardFile::parse(&text).map_err(|invalid| format!("is wrong at {invalid}"))? {
        GuardFile::Policy(policy) => Ok(Guard::Policy(policy)),
        GuardFile::Program { command, timeout } => {
            let name =
                format!("the guard of the {}", side.file_name().unwrap_or_default().display());
            let program =
                Program::new(name, &command, timeout, path.parent().unwrap_or(side), None);
            let program = program.map_err(|error| format!("cannot be set up: {error}"))?;
            Ok(Guard::Program(program.with_environment(environment.clone())))
        }
    }
}

fn describe_decision(step: Option<&Step>) -> String {
    let Some(Step { decision, stop, .. }) = step else { return "has stopped the turn".to_owned() };
    let stops = if stop.is_some() { " and stops the turn" } else { "" };
    match decision {
        Decision::Allow => format!("allows it{stops}"),
        Decision::Rewrite { arguments, .. } => {
            format!("rewrites it{stops}: {}", serde_json::Value::from(arguments.clone()))
        }
        Decision::Refuse { reason } => format!("refuses it{stops}: {reason}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_guard_file_over_the_limit_is_refused_and_not_read_in_part() {
        let side = tempfile::tempdir().unwrap();
        let comment = "#".repeat(GuardFile::MAX_BYTES as usize);
        fs::write(side.path().join("guard.toml"), comment + "\n[budget]\ntotal = 1").unwrap();

        let refusal = load(side.path(), "guard.toml", &Environment::new()).err();
        assert_eq!(refusal.as_deref(), Some("cannot be read: it is larger than 1 MiB"));
    }
}
