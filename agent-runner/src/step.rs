//! One step: its reload, its action, then what its checks need.

use std::path::Path;

use muster_protocol::{
    evidence::{Ending, Evidence, Execution},
    job::{Action, Step},
};

use crate::{
    agents::{
        self, model,
        reload::{self, Prepared},
    },
    replay, reports,
    runtime::blocking,
    scope::Scope,
    setback::{OrError, Setback},
    watch::Watch,
    workspace::Workspace,
};

pub async fn run(
    scope: &Scope,
    workspace: &Workspace,
    agent: &mut model::Agent<'_>,
    step: &Step,
) -> Result<Evidence, Setback> {
    let _hold = match reload::prepare(scope, step).await? {
        Prepared::Ready(hold) => hold,
        Prepared::Unready(action) => return Ok(Evidence { action, ..Evidence::default() }),
    };
    let reports = match &step.collect.report {
        Some(pattern) => Some(Watch::start(scope, pattern, start(scope, &step.action)).await?),
        None => None,
    };
    let mut evidence = match &step.action {
        Action::Run { line } => {
            let command = scope.shell(line, &scope.tree);
            let action = scope.execute("the command", command, step.timeout).await?;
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
        Err(Setback::Error(reason)) => {
            if evidence.action.ending == Ending::Completed {
                evidence.action.ending = Ending::Error { reason };
            }
        }
        collected => collected?,
    }
    Ok(evidence)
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
) -> Result<(), Setback> {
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
