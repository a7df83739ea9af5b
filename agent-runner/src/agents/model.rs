//! The `model` agent: the runner itself gives a bare model its tools, under a live guard.

mod catalog;
mod conversation;
mod folder;
mod instructions;
mod settings;
mod shorten;
mod tools;
mod turn;

use std::time::{Duration, Instant};

use muster_chat::Model;
use muster_guard::Guard;
use muster_protocol::{
    evidence::{Ending, Evidence, Execution, Log},
    job::{Action, ModelTurn},
    template::var,
};
use muster_tap::{Probe, Upstream};

use self::{
    catalog::Catalog,
    conversation::Conversation,
    folder::Folder,
    settings::Settings,
    tools::Toolbox,
    turn::{Taken, Turn},
};
use crate::{
    abort::Abort,
    client::Client,
    runtime::blocking,
    scope::{CANNOT_SPOOL, Scope},
    workspace::Workspace,
};

/// One for each job. A job that is lost starts again, so nothing here need outlive the process.
pub struct Agent<'a> {
    client: &'a Client,
    conversation: Option<Conversation>,
}

impl<'a> Agent<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, conversation: None }
    }

    /// Once the prompt is sent there is evidence, however the turn ends.
    pub async fn drive(
        &mut self,
        scope: &Scope,
        workspace: &Workspace,
        turn: &ModelTurn,
        timeout: Duration,
    ) -> Result<Evidence, Abort> {
        if let Some(reason) = scope.missing_workspace().await {
            return Err(Abort::Failed(reason));
        }
        let prompt = scope.render(&turn.prompt)?;
        let model = connect(scope, turn).await?.with_max_loading(timeout);
        let Settings { instructions, policy } = Settings::read(scope, turn).await?;

        let conversation = self.conversation.get_or_insert_with(|| {
            let session = scope.variables.get(var::SESSION).and_then(|id| id.parse().ok());
            Conversation::new(session.unwrap_or_else(uuid::Uuid::new_v4), workspace.root())
        });
        let is_built_in = instructions.is_none() && !turn.only_answers;
        let built_in = is_built_in.then(|| instructions::built_in(turn.wrapped));
        let instructions = instructions.or(built_in).unwrap_or_default();
        let earlier_turns = conversation.begin_turn(model.name(), instructions, &prompt);
        let mut guard = Guard::live(policy.clone()).remembering(conversation.routing.clone());
        guard.begin_turn(&prompt);
        let toolbox = Toolbox {
            catalog: Catalog {
                exec: turn.exec,
                wrapped: turn.wrapped,
                is_empty: turn.only_answers,
            },
            folder: Folder::new(workspace.root(), &scope.workspace),
            client: self.client,
            scope,
            workspace,
        };

        let start = Instant::now();
        let mut turn = Turn::new(&model, &toolbox, guard, &policy.budget, conversation, timeout);
        turn.takes_written_calls = is_built_in;
        let Taken { ended, reply, notes } = turn.take().await;
        let ending = match ended {
            Ok(()) => Ending::Completed,
            Err(Abort::Failed(reason)) => Ending::Failed { reason },
            Err(Abort::Error(reason)) => Ending::Error { reason },
            Err(Abort::Fault(fault) | Abort::Sickness(fault)) => {
                Ending::Error { reason: fault.reason }
            }
            Err(Abort::Stopped) => Ending::Error { reason: "the turn was cancelled".to_owned() },
        };
        let duration = start.elapsed();
        let action =
            Execution { ending, status: None, duration, output: scope.keep(notes.into()).await? };

        let (spool, log) = (scope.spool.clone(), conversation.log.bytes().to_vec());
        let log = match blocking(move || spool.put(&log[..])).await {
            Ok(content) => Log::Collected { content, earlier_turns, subagents: Vec::new() },
            Err(error) => Log::Missing { reason: format!("{CANNOT_SPOOL}: {error}") },
        };
        let reply = scope.keep(scope.spool.redactor.bytes(reply.as_bytes())).await?;
        let policy = serde_json::to_value(policy).ok();
        Ok(Evidence { action, reply, log: Some(log), policy, ..Evidence::default() })
    }

    /// For the server of `action`, once a model there has answered.
    pub async fn probe(&self, scope: &Scope, action: &Action) -> Option<Probe> {
        let Action::Model(turn) = action else { return None };
        let model = self.conversation.as_ref()?.answered_by.clone()?;
        let (url, token) =
            (scope.render(&turn.url).ok()?, super::token(turn.token_env.as_deref()).ok()?);
        let upstream = blocking(move || Upstream::new(&url)).await.ok()?;
        Some(Probe::new(upstream, model, token.as_deref(), scope.spool.redactor.clone()))
    }
}

async fn connect(scope: &Scope, turn: &ModelTurn) -> Result<Model, Abort> {
    let (url, name) = (scope.render(&turn.url)?, scope.render(&turn.model)?);
    let token = super::token(turn.token_env.as_deref())?;
    // Loading the system's certificates reads many files.
    let model = blocking(move || Model::new(&url, &name, token.as_deref())).await;
    let model = model.map_err(|error| Abort::Error(error.to_string()))?;
    let model = model.with_settings(turn.request.clone());
    Ok(match turn.max_tokens {
        Some(max_tokens) => model.with_max_tokens(max_tokens),
        None => model,
    })
}
