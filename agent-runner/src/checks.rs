//! A step's `command` checks, which run on what the agent could not alter.

use std::{fs, io::Write, time::Duration};

use muster_protocol::{
    evidence::{Ending, Evidence, Execution, File},
    job::{Action, CommandCheck, Step},
    wire::route,
};
use muster_transcript::{terminal, text_of, without_reasoning};
use tempfile::{NamedTempFile, TempDir};

use crate::{
    abort::{Abort, OrError},
    archive::Unpacked,
    files,
    measures::MeasuresFile,
    reports,
    runtime::blocking,
    scope::Scope,
    step::Stage,
    trees::Author,
    watch::Watch,
};

/// What a `reply` check would read: the agent's answer without its reasoning, or a command's output.
/// `inline` is that output, if it was not spooled.
pub async fn reply(
    scope: &Scope,
    action: &Action,
    evidence: &Evidence,
    inline: Option<&str>,
) -> Result<String, Abort> {
    let is_agents = Author::of(action) == Author::Agent;
    let spooled = if is_agents { evidence.reply } else { evidence.action.output };
    let printed = match (inline, spooled) {
        (None, Some(digest)) => {
            let spool = scope.spool.clone();
            blocking(move || spool.read(digest)).await.or_error("the reply was lost")?
        }
        _ => inline.unwrap_or_default().into(),
    };
    let shown = terminal::shown(&text_of(&printed)).into_owned();
    Ok(if is_agents { without_reasoning(&shown).into() } else { shown })
}

pub async fn run(
    scope: &Scope,
    stage: &mut Stage<'_>,
    step: &Step,
    reply: &str,
    evidence: &mut Evidence,
) -> Result<(), Abort> {
    let own_tree = stage.tree.for_checks().await?;
    let tree = own_tree.as_ref().map_or(&scope.tree, |tree| &tree.path).clone();
    let scope = Scope { tree, ..scope.clone() };

    for check in &step.collect.commands {
        let (measures_file, scope) = MeasuresFile::offer(&scope);
        let (mut execution, reports) = match scope.missing_workspace().await {
            Some(reason) => (
                Execution { ending: Ending::Failed { reason }, ..Execution::default() },
                Vec::new(),
            ),
            None if check.files.is_empty() => execute(&scope, check, reply, step.timeout).await?,
            None => {
                let copy = with_files(&scope, stage, check).await?;
                let scope = Scope { workspace: copy.path().to_owned(), ..scope.clone() };
                let executed = execute(&scope, check, reply, step.timeout).await;
                // Before the next turn, whatever the check has made of its rights.
                blocking(move || files::remove_folder(copy.path())).await;
                executed?
            }
        };
        measures_file.collect(&mut evidence.measures, &mut execution.ending).await;
        evidence.commands.insert(check.key(), execution);
        evidence.command_reports.extend(check.report.as_ref().map(|_| (check.key(), reports)));
    }
    Ok(())
}

async fn execute(
    scope: &Scope,
    check: &CommandCheck,
    reply: &str,
    timeout: Duration,
) -> Result<(Execution, Vec<File>), Abort> {
    let watch = match &check.report {
        Some(pattern) => Some(Watch::start(scope, pattern, &scope.workspace).await?),
        None => None,
    };
    let (scratch, reply) = (scope.scratch.clone(), reply.to_owned());
    let written = blocking(move || {
        fs::create_dir_all(&scratch)?;
        let mut file = NamedTempFile::with_prefix_in("reply-", scratch)?;
        file.write_all(reply.as_bytes()).map(|()| file)
    });
    let reply = written.await.or_error("the reply could not be written for a check")?;
    let mut command = scope.shell(&check.line, &scope.workspace);
    command.env(CommandCheck::REPLY_VARIABLE, reply.path());
    let execution = scope.execute("the command", command, timeout).await?;
    let Some(watch) = watch else { return Ok((execution, Vec::new())) };
    let scope = scope.clone();
    let reports = blocking(move || reports::collect(&watch, &scope.workspace, &scope)).await;
    Ok((execution, reports.or_error("a check's report could not be collected")?))
}

/// A copy of the workspace, with the check's files laid over it. They reach the host only now.
async fn with_files(
    scope: &Scope,
    Stage { host, workspace, .. }: &Stage<'_>,
    check: &CommandCheck,
) -> Result<TempDir, Abort> {
    let mut fetched = Vec::new();
    for &digest in &check.files {
        let route = route::CHECK_FILES.replace("{digest}", &digest.to_string());
        let fetching = Unpacked::fetch(host, scope.spool.lease, &route, digest);
        let files = scope.unless_stopped(fetching).await?;
        fetched.push(files.or_error("a check's files could not be fetched")?);
    }
    let (scratch, workspace) = (scope.scratch.clone(), workspace.root().to_owned());
    let copied = blocking(move || {
        fs::create_dir_all(&scratch)?;
        let copy = tempfile::Builder::new().prefix("check-").tempdir_in(scratch)?;
        files::copy_folder(&workspace, copy.path())?;
        let lay_over = |files: &Unpacked| files::copy_folder(&files.path(), copy.path());
        fetched.iter().try_for_each(lay_over).map(|()| copy)
    });
    copied.await.or_error("the workspace could not be copied for a check")
}
