//! One step: its action, then what its checks need.

use muster_protocol::{
    evidence::{Ending, Evidence},
    job::{Action, Step},
};

use crate::{agents, scope::Scope, setback::Setback, workspace::Workspace};

pub async fn run(scope: &Scope, workspace: &Workspace, step: &Step) -> Result<Evidence, Setback> {
    let mut evidence = match &step.action {
        Action::Run { line } => {
            let command = scope.shell(line, &scope.tree);
            let action = scope.execute("the command", command, step.timeout).await?;
            Evidence { action, ..Evidence::default() }
        }
        Action::Command(turn) => agents::command::drive(scope, turn, step.timeout).await?,
        Action::Openclaw(turn) => agents::openclaw::drive(scope, turn, step.timeout).await?,
    };
    match collect(scope, workspace, step, &mut evidence).await {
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

async fn collect(
    scope: &Scope,
    workspace: &Workspace,
    step: &Step,
    evidence: &mut Evidence,
) -> Result<(), Setback> {
    (evidence.sites, evidence.files) = workspace.collect(scope, &step.collect).await?;
    if evidence.action.ending == Ending::Completed {
        for line in &step.collect.commands {
            let command = scope.shell(line, &scope.workspace);
            let execution = scope.execute("the command", command, step.timeout).await?;
            evidence.commands.insert(line.clone(), execution);
        }
    }
    Ok(())
}
