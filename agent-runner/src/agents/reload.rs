//! A break in a conversation: the agent is restarted if it can be, and must then answer again.
//!
//! No connection or process is kept between two turns, so there is none to drop here.

use std::time::Duration;

use muster_protocol::{
    evidence::{Ending, Execution},
    job::{Action, Reload, Step},
    prose,
    template::Template,
};
use tokio::{
    sync::OwnedRwLockReadGuard,
    time::{Instant, sleep},
};
use tracing::info;

use super::{openclaw::ending::MAX_QUOTED_CHARS, readiness::ServerKind, server::Server};
use crate::{abort::Abort, scope::Scope};

const MAX_WAIT: Duration = Duration::from_mins(10);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// In the host's state folder: the output of the last restart, and of whatever it left running.
const RESTART_LOG: &str = "restart.log";

pub enum Prepared {
    /// The step may run, and no other job restarts anything while this lasts.
    Ready(OwnedRwLockReadGuard<()>),
    /// The reload went wrong, and takes the turn's place in the evidence.
    Unready(Execution),
}

/// Does the step's reload, if it has one. A restart waits for the steps of the host's other jobs.
pub async fn prepare(scope: &Scope, step: &Step) -> Result<Prepared, Abort> {
    let steps = scope.steps.clone();
    let restart = step.reload.as_ref().and_then(|Reload { restart }| restart.as_ref());
    let (reloaded, hold) = if let Some(line) = restart {
        let alone = scope.unless_stopped(steps.write_owned()).await?;
        (restart_agent(&scope.on_host(), step, line).await?, alone.downgrade())
    } else {
        let hold = scope.unless_stopped(steps.read_owned()).await?;
        if step.reload.is_none() {
            return Ok(Prepared::Ready(hold));
        }
        (reconnect(scope, step).await?, hold)
    };
    let is_ready = reloaded.ending == Ending::Completed;
    Ok(if is_ready { Prepared::Ready(hold) } else { Prepared::Unready(reloaded) })
}

async fn reconnect(scope: &Scope, step: &Step) -> Result<Execution, Abort> {
    let (agent, start) = (Agent::of(scope, &step.action).await?, Instant::now());
    let ending = match agent.wait(scope, step.timeout).await? {
        Ok(()) => Ending::Completed,
        Err(absence) => {
            Ending::Error { reason: format!("{absence}; start it, or correct the agent's url") }
        }
    };
    Ok(Execution { ending, duration: start.elapsed(), ..Execution::default() })
}

async fn restart_agent(scope: &Scope, step: &Step, line: &Template) -> Result<Execution, Abort> {
    let (agent, start) = (Agent::of(scope, &step.action).await?, Instant::now());
    // A model server is the host's, and so is the trouble of an agent that was down already.
    let is_on_trial = !matches!(agent, Agent::Server(ServerKind::Model, _))
        && scope.unless_stopped(agent.probe()).await?.is_ok();

    info!("restarting the agent");
    let (command, process) =
        (scope.shell(line, &scope.tree), scope.process("the agent's `restart`", step.timeout));
    let mut finished = process.run_leaving_services(command, scope.state.join(RESTART_LOG)).await?;
    if finished.ending == Ending::Completed {
        let Err(absence) = agent.wait(scope, step.timeout).await? else {
            return Ok(Execution::default());
        };
        finished.ending = Ending::Failed { reason: format!("after its `restart`, {absence}") };
    }
    let restarted = scope.record(finished).await?;
    let ending = match restarted.ending {
        Ending::Failed { reason } if !is_on_trial => Ending::Error { reason },
        ending => ending,
    };
    Ok(Execution { ending, duration: start.elapsed(), ..restarted })
}

enum Agent {
    Server(ServerKind, Server),
    /// It is started for each turn, so there is nothing to ask.
    Program,
}

impl Agent {
    async fn of(scope: &Scope, action: &Action) -> Result<Self, Abort> {
        let (kind, url, token_env) = match action {
            Action::Openclaw(turn) => (ServerKind::Openclaw, &turn.url, &turn.token_env),
            Action::OdsPortal(turn) => (ServerKind::Portal, &turn.url, &turn.token_env),
            Action::Model(turn) => (ServerKind::Model, &turn.url, &turn.token_env),
            Action::Command(_) | Action::Run { .. } | Action::Replay { .. } => {
                return Ok(Self::Program);
            }
        };
        Ok(Self::Server(kind, Server::at(scope, url, token_env.as_deref()).await?))
    }

    async fn probe(&self) -> Result<(), String> {
        match self {
            Self::Server(kind, server) => kind.probe(server).await,
            Self::Program => Ok(()),
        }
    }

    /// The inner error says that it never answered.
    async fn wait(&self, scope: &Scope, timeout: Duration) -> Result<Result<(), String>, Abort> {
        let (limit, start) = (timeout.min(MAX_WAIT), Instant::now());
        let probing = async {
            while let Err(cause) = self.probe().await {
                if start.elapsed() >= limit {
                    let limit = humantime::format_duration(limit);
                    let cause =
                        prose::excerpt(&scope.spool.redactor.text(&cause), MAX_QUOTED_CHARS);
                    return Err(format!("the agent was not ready within {limit} ({cause})"));
                }
                sleep(PROBE_INTERVAL).await;
            }
            Ok(())
        };
        scope.unless_stopped(probing).await
    }
}
