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
        self, Agents,
        reload::{self, Prepared},
    },
    checks,
    host::Host,
    process::Finished,
    replay, reports,
    runtime::blocking,
    scope::Scope,
    trees::{Author, JobTree},
    watch::Watch,
    workspace::Workspace,
};

/// Longer output is worth compressing.
const MAX_INLINE_BYTES: usize = 4 << 10;

/// What a job's steps share.
pub struct Stage<'a> {
    pub host: &'a Host,
    pub tree: JobTree<'a>,
    pub workspace: Workspace,
    pub agents: Agents<'a>,
}

pub async fn run(scope: &Scope, stage: &mut Stage<'_>, step: &Step) -> Result<Attempt, Abort> {
    let Stage { tree, workspace, agents, .. } = stage;
    tree.hand_to(Author::of(&step.action)).await?;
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
        Action::Command(turn) => agents.command.drive(scope, turn, step.timeout).await?,
        Action::Openclaw(turn) => agents::openclaw::drive(scope, turn, step.timeout).await?,
        Action::OdsPortal(turn) => agents::portal::drive(scope, turn, step.timeout).await?,
        Action::Model(turn) => agents.model.drive(scope, workspace, turn, step.timeout).await?,
        Action::Replay { guard } => replay::run(scope, guard, step.timeout).await?,
    };
    match collect(scope, stage, step, reports, &mut evidence).await {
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
    match Author::of(action) {
        Author::Command => &scope.tree,
        Author::Agent => &scope.workspace,
    }
}

async fn collect(
    scope: &Scope,
    stage: &mut Stage<'_>,
    step: &Step,
    reports: Option<Watch>,
    evidence: &mut Evidence,
) -> Result<(), Abort> {
    if let Some(watch) = reports {
        let (start, scope) = (start(scope, &step.action).to_owned(), scope.clone());
        let collected = blocking(move || reports::collect(&watch, &start, &scope)).await;
        evidence.reports = collected.or_error("a report could not be collected")?;
    }
    if let Some(name) = step.leaves {
        stage.tree.leave(name).await?;
    }
    (evidence.sites, evidence.files) = stage.workspace.collect(scope, &step.collect).await?;
    if evidence.action.ending == Ending::Completed && !step.collect.commands.is_empty() {
        checks::run(scope, stage, step, evidence).await?;
    }
    Ok(())
}
