//! The `openclaw` agent: one turn of a pinned conversation, through OpenClaw's gateway.
//!
//! The stream alone cannot tell a good turn from a bad one. The gateway sends its own apologies as
//! if the model had said them, ends an abandoned turn like any other, and calls a failure of the
//! model server a timeout or an internal error. So the turn's ending is settled with the log.

pub(super) mod ending;
mod follower;
mod gateway;
mod logged;
mod sessions;

use std::time::{Duration, Instant};

use muster_protocol::{
    evidence::{Evidence, Execution},
    job::OpenclawTurn,
};

use self::gateway::GatewayError;
pub(super) use self::{
    follower::Follower, gateway::probe, logged::LastAction, sessions::Conversation,
};
use super::{completion::Completion, server::Server};
use crate::{abort::Abort, process, scope::Scope};

pub async fn drive(
    scope: &Scope,
    turn: &OpenclawTurn,
    timeout: Duration,
) -> Result<Evidence, Abort> {
    let prompt = scope.render(&turn.prompt)?;
    let (state_dir, name) =
        (scope.on_host().path(&turn.state_dir)?, super::conversation_name(scope)?);
    let conversation = Conversation::new(&state_dir, &turn.agent_id, &name, scope.state.clone());
    let gateway = Server::at(scope, &turn.url, turn.token_env.as_deref()).await?;
    let key = conversation.key.clone();
    let follower = Follower::start(conversation).await;

    let (mut completion, start) = (Completion::default(), Instant::now());
    // Dropping the request hangs up, at which the gateway aborts the turn.
    let asking = gateway::ask(&gateway, &turn.agent_id, &key, &prompt, &mut completion);
    let asked = scope.unless_stopped(tokio::time::timeout(timeout, asking)).await?;
    let duration = start.elapsed();

    let has_begun = !matches!(asked, Ok(Err(GatewayError::NotBegun(_))));
    let (log, last) = follower.finish(has_begun, &scope.spool).await;

    let redactor = &scope.spool.redactor;
    let (streamed, last) = (redactor.text(&completion.text), last.as_ref());
    let ending = match asked {
        Ok(Err(GatewayError::Reported(cause))) => {
            ending::settle(Err(GatewayError::Reported(redactor.text(&cause))), &streamed, last)
        }
        Ok(result) => ending::settle(result, &streamed, last),
        Err(_) => process::timed_out("the turn", timeout),
    };
    let reply = Vec::from(ending::reply(&streamed, last));
    scope.live.feed().finish(&reply);
    let reply = scope.keep(reply).await?;
    let action = Execution { ending, duration, ..Execution::default() };
    Ok(Evidence { action, reply, log: Some(log), ..Evidence::default() })
}
