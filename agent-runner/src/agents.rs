//! The kinds of agent. Each drives one turn, and gathers its reply and its session log.

pub mod command;
mod completion;
mod log;
pub mod model;
pub mod openclaw;
pub mod portal;
pub mod readiness;
pub mod reload;
mod server;

use std::env;

use muster_protocol::{
    job::{Action, Job},
    template::var,
};

use crate::{abort::Abort, client::Client, scope::Scope};

/// What the runner keeps of a job's conversation from one turn to the next.
pub struct Agents<'a> {
    pub command: command::Agent,
    pub model: model::Agent<'a>,
}

impl<'a> Agents<'a> {
    pub fn new(client: &'a Client, job: &Job) -> Self {
        Self { command: command::Agent::new(job), model: model::Agent::new(client) }
    }
}

/// Finds a missing secret before minutes are spent on a deployment.
pub fn check_secrets(action: &Action) -> Result<(), Abort> {
    match action {
        Action::Openclaw(turn) => token(turn.token_env.as_deref()).map(drop),
        Action::OdsPortal(turn) => token(turn.token_env.as_deref()).map(drop),
        Action::Model(turn) => token(turn.token_env.as_deref()).map(drop),
        Action::Run { .. } | Action::Command(_) | Action::Replay { .. } => Ok(()),
    }
}

fn token(token_env: Option<&str>) -> Result<Option<String>, Abort> {
    let Some(name) = token_env else { return Ok(None) };
    match env::var(name).as_deref().map(str::trim) {
        Ok("") | Err(_) => Err(Abort::fault(format!(
            "{name}, which the agent's token_env names, is not set; set it in the runner's \
             environment and start the runner again"
        ))),
        Ok(token) => Ok(Some(token.to_owned())),
    }
}

/// What the job's conversation is called where an agent keeps it.
fn conversation_name(scope: &Scope) -> Result<String, Abort> {
    let session = scope.variables.get(var::SESSION);
    let session = session.ok_or(Abort::Error("the step has no session".to_owned()))?;
    Ok(format!("muster-{session}"))
}
