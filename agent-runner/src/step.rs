//! One step: its reload, its action, then what its checks need.

use std::path::Path;

use muster_protocol::{
    Digest,
    environment::ModelServer,
    evidence::{Ending, Evidence, Execution, Log},
    job::{Action, Step},
    wire::Attempt,
};

use crate::{
    abort::{Abort, OrError},
    agents::{
        self, Agents,
        reload::{self, Prepared},
    },
    checks, environment,
    host::Host,
    measures::MeasuresFile,
    process::Finished,
    replay, reports,
    runtime::blocking,
    scope::Scope,
    tap::JobTap,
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
    pub tap: Option<JobTap>,
    /// What the model server told of itself. It is asked once.
    pub server: Option<ModelServer>,
}

pub async fn run(scope: &Scope, stage: &mut Stage<'_>, step: &Step) -> Result<Attempt, Abort> {
    stage.tree.hand_to(Author::of(&step.action)).await?;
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
    let (mut evidence, inline) = act_and_measure(scope, stage, step).await?;
    match collect(scope, stage, step, reports, inline.as_deref(), &mut evidence).await {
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

/// As [`act`], with what the tap, the model server and the measures file tell of it.
async fn act_and_measure(
    scope: &Scope,
    stage: &mut Stage<'_>,
    step: &Step,
) -> Result<(Evidence, Option<String>), Abort> {
    let (measures_file, measured) = MeasuresFile::offer(scope);
    let listening = match &mut stage.tap {
        Some(tap) => Some(tap.listen(stage.host, scope, step).await?),
        None => None,
    };
    let (mut evidence, inline) = act(&measured, stage, step).await?;
    let probe = match stage.tap.as_mut().zip(listening) {
        Some((tap, listening)) => tap.report(stage.host, scope, listening, &mut evidence).await?,
        None if stage.server.is_none() => stage.agents.model.probe(scope, &step.action).await,
        None => None,
    };
    // A server that has just failed would only keep the step waiting.
    if stage.server.is_none()
        && !matches!(evidence.action.ending, Ending::Error { .. })
        && let Some(probe) = probe
    {
        stage.server = scope.stop.run_until_cancelled(probe.ask()).await;
    }
    evidence.environment = Some(environment::with_server(stage.server.clone()));
    measures_file.collect(&mut evidence.measures, &mut evidence.action.ending).await;
    Ok((evidence, inline))
}

/// With a command's output, if that goes with the attempt.
async fn act(
    scope: &Scope,
    Stage { workspace, agents, .. }: &mut Stage<'_>,
    step: &Step,
) -> Result<(Evidence, Option<String>), Abort> {
    let evidence = match &step.action {
        Action::Run { line } => {
            let command = scope.shell(line, &scope.tree);
            let finished = scope.process("the command", step.timeout).run(command).await?;
            let (action, inline) = record_or_inline(scope, finished).await?;
            return Ok((Evidence { action, ..Evidence::default() }, inline));
        }
        Action::Command(turn) => agents.command.drive(scope, turn, step.timeout).await?,
        Action::Openclaw(turn) => agents::openclaw::drive(scope, turn, step.timeout).await?,
        Action::OdsPortal(turn) => agents::portal::drive(scope, turn, step.timeout).await?,
        Action::Model(turn) => agents.model.drive(scope, workspace, turn, step.timeout).await?,
        Action::Replay { guard } => replay::run(scope, guard, step.timeout).await?,
    };
    Ok((evidence, None))
}

/// Gives output that is a short text to go with the attempt, and spools any other.
async fn record_or_inline(
    scope: &Scope,
    finished: Finished,
) -> Result<(Execution, Option<String>), Abort> {
    match str::from_utf8(&finished.output) {
        Ok(text) if (1..=MAX_INLINE_BYTES).contains(&text.len()) => {
            let text = text.to_owned();
            Ok((finished.into_execution(Some(Digest::of(&text))), Some(text)))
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
    inline: Option<&str>,
    evidence: &mut Evidence,
) -> Result<(), Abort> {
    let log = evidence.log.as_ref().and_then(Log::content);
    evidence.changes = stage.workspace.changes(scope, log).await?;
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
        let reply = checks::reply(scope, &step.action, evidence, inline).await?;
        checks::run(scope, stage, step, &reply, evidence).await?;
    }
    Ok(())
}
