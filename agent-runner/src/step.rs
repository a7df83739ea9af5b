//! One step: its reload, its action, then what its checks need.

use std::path::Path;

use muster_protocol::{
    Digest,
    evidence::{Ending, Evidence, Execution},
    job::{Action, Step},
    wire::Attempt,
};

use crate::{
    abort::{Abort, OrError},
    agents::{
        self, model,
        reload::{self, Prepared},
    },
    process::Finished,
    replay, reports,
    runtime::blocking,
    scope::Scope,
    watch::Watch,
    workspace::Workspace,
};

/// Longer output is worth compressing.
const MAX_INLINE_BYTES: usize = 4 << 10;

pub async fn run(
    scope: &Scope,
    workspace: &Workspace,
    agent: &mut model::Agent<'_>,
    step: &Step,
) -> Result<Attempt, Abort> {
    let _hold = match reload::prepare(scope, step).await? {
        Prepared::Ready(hold) => hold,
        Prepared::Unready(action) => {
            return Ok(Attempt::new(&step.scenario, Evidence { action, ..Evidence::default() }));
        }
    };
    let reports = match &step.collect.report {
        Some(pattern) => Some(Watch::start(scope, pattern, start(scope, &step.action)).await?),
        None => None,
    };
    let mut inline = None;
    let mut evidence = match &step.action {
        Action::Run { line } => {
            let command = scope.shell(line, &scope.tree);
            let finished = scope.process("the command", step.timeout).run(command).await?;
            let action;
            (action, inline) = record_or_inline(scope, finished).await?;
            Evidence { action, ..Evidence::default() }
        }
        Action::Command(turn) => agents::command::drive(scope, turn, step.timeout).await?,
        Action::Openclaw(turn) => agents::openclaw::drive(scope, turn, step.timeout).await?,
        Action::OdsPortal(turn) => agents::portal::drive(scope, turn, step.timeout).await?,
        Action::Model(turn) => agent.drive(scope, workspace, turn, step.timeout).await?,
        Action::Replay { guard } => replay::run(scope, guard, step.timeout).await?,
    };
    match collect(scope, workspace, step, reports, &mut evidence).await {
        // The action's evidence is still worth having, and a failure in it still stands.
        Err(Abort::Error(reason)) => {
            if evidence.action.ending == Ending::Completed {
                evidence.action.ending = Ending::Error { reason };
            }
        }
        collected => collected?,
    }
    Ok(Attempt { inline, ..Attempt::new(&step.scenario, evidence) })
}

/// Gives output that is a short text to go with the attempt, and spools any other.
async fn record_or_inline(
    scope: &Scope,
    finished: Finished,
) -> Result<(Execution, Option<String>), Abort> {
    match str::from_utf8(&finished.output) {
        Ok(text) if (1..=MAX_INLINE_BYTES).contains(&text.len()) => {
            let Finished { ending, duration, .. } = finished;
            Ok((Execution { ending, duration, output: Some(Digest::of(text)) }, Some(text.into())))
        }
        _ => Ok((scope.record(finished).await?, None)),
    }
}

/// The folder in which an action starts.
fn start<'a>(scope: &'a Scope, action: &Action) -> &'a Path {
    match action {
        Action::Run { .. } | Action::Replay { .. } => &scope.tree,
        Action::Command(_) | Action::Openclaw(_) | Action::OdsPortal(_) | Action::Model(_) => {
            &scope.workspace
        }
    }
}

async fn collect(
    scope: &Scope,
    workspace: &Workspace,
    step: &Step,
    reports: Option<Watch>,
    evidence: &mut Evidence,
) -> Result<(), Abort> {
    if let Some(watch) = reports {
        let (start, scope) = (start(scope, &step.action).to_owned(), scope.clone());
        let collected = blocking(move || reports::collect(&watch, &start, &scope)).await;
        evidence.reports = collected.or_error("a report could not be collected")?;
    }
    (evidence.sites, evidence.files) = workspace.collect(scope, &step.collect).await?;
    if evidence.action.ending == Ending::Completed {
        for line in &step.collect.commands {
            let execution = match scope.missing_workspace().await {
                Some(reason) => {
                    Execution { ending: Ending::Failed { reason }, ..Execution::default() }
                }
                None => {
                    let command = scope.shell(line, &scope.workspace);
                    scope.execute("the command", command, step.timeout).await?
                }
            };
            evidence.commands.insert(line.clone(), execution);
        }
    }
    Ok(())
}
