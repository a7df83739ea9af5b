//! The `ods-portal` agent: one turn of a chat in the ODS Portal, through the dashboard's API.
//!
//! Behind the Portal is an OpenClaw, whose log is the session log. Unlike its gateway, the Portal
//! runs a turn on when the connection drops, so an answer can be recovered and a turn that is no
//! longer wanted has to be cancelled.

mod api;
mod ending;
mod exchange;

use std::time::Duration;

use muster_protocol::{
    Digest,
    evidence::{Evidence, Execution},
    job::PortalTurn,
};
use tokio::time::{Instant, sleep};
use tracing::warn;

pub(super) use self::api::probe;
use self::{api::Request, exchange::End};
use super::{
    completion::Completion,
    openclaw::{Conversation, Follower},
    server::Server,
};
use crate::{abort::Abort, scope::Scope};

const AGENT_ID: &str = "pixel";
/// The Portal may take 27 s to confirm.
const CANCEL_PATIENCE: Duration = Duration::from_secs(30);
/// Enough for the request to get there, and little enough for a runner that is shutting down.
const PARTING_PATIENCE: Duration = Duration::from_secs(5);

pub async fn drive(scope: &Scope, turn: &PortalTurn, timeout: Duration) -> Result<Evidence, Abort> {
    let prompt = scope.render(&turn.prompt)?;
    check_length(&prompt)?;
    let (state_dir, chat_id) =
        (scope.on_host().path(&turn.state_dir)?, super::conversation_name(scope)?);
    let name = format!("openai-user:ods-{}", Digest::of(&chat_id));
    let conversation = Conversation::new(&state_dir, AGENT_ID, &name, scope.state.clone());
    let portal = Server::at(scope, &turn.url, turn.token_env.as_deref()).await?;
    let request = Request::new(&portal, &chat_id);
    let follower = Follower::start(conversation).await;

    let (mut completion, start) = (Completion::default(), Instant::now());
    let taking = exchange::take_turn(&request, &prompt, timeout, &mut completion);
    let (end, duration) = (scope.stop.run_until_cancelled(taking).await, start.elapsed());
    if end.as_ref().is_none_or(End::may_run_on) {
        cancel(scope, &request).await;
    }
    let end = end.ok_or(Abort::Stopped)?;

    let (log, last) = follower.finish(end.may_have_begun(), &scope.spool).await;
    let redactor = &scope.spool.redactor;
    let reply = redactor.text(&completion.text);
    let ending = ending::settle(end, &reply, last.as_ref(), duration, redactor);
    // The checks judge an answer, since the Portal's own verdict can be wrong either way.
    let outcome = completion.outcome.map(|status| format!("pixel_outcome.status: {status}\n"));
    let output = scope.keep(redactor.text(&outcome.unwrap_or_default()).into()).await?;
    let action = Execution { ending, status: None, duration, output };
    scope.live.feed().finish(reply.as_bytes());
    let reply = scope.keep(reply.into()).await?;
    Ok(Evidence { action, reply, log: Some(log), ..Evidence::default() })
}

fn check_length(prompt: &str) -> Result<(), Abort> {
    let (length, limit) = (prompt.chars().count(), PortalTurn::MAX_PROMPT_CHARS);
    if length <= limit {
        return Ok(());
    }
    Err(Abort::Error(format!(
        "the prompt has {length} characters, and the Portal takes at most {limit}; shorten it, or \
         put the bulk in a file with workspace_from"
    )))
}

/// A turn that runs on keeps the model busy, and the chat closed to its next prompt.
async fn cancel(scope: &Scope, request: &Request<'_>) {
    let parting = async {
        scope.stop.cancelled().await;
        sleep(PARTING_PATIENCE).await;
    };
    let is_over = tokio::select! {
        is_over = exchange::cancel(request) => is_over,
        () = sleep(CANCEL_PATIENCE) => false,
        () = parting => false,
    };
    if !is_over {
        warn!("the Portal did not confirm that the turn is cancelled, so it may run on");
    }
}
