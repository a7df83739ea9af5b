//! The `openclaw` agent: one turn of a pinned conversation, through OpenClaw's gateway.
//!
//! The stream alone cannot tell a good turn from a bad one. The gateway sends its own apologies as
//! if the model had said them, ends an abandoned turn like any other, and calls a failure of the
//! model server a timeout or an internal error. So the turn's ending is settled with the log.

mod ending;
mod gateway;
mod logged;
mod sessions;

use std::time::{Duration, Instant};

use muster_protocol::{
    evidence::{Evidence, Execution, Log},
    job::OpenclawTurn,
    template::var,
};
use muster_transcript::redact::Redactor;
use tokio::time::sleep;

use self::{
    gateway::{Gateway, Trouble},
    logged::{Logged, Mark},
    sessions::Conversation,
};
use crate::{process, runtime::blocking, scope::Scope, setback::Setback};

/// How long the log may lag behind the stream.
const LOG_PATIENCE: Duration = Duration::from_secs(2);
const LOG_INTERVAL: Duration = Duration::from_millis(100);

pub async fn drive(
    scope: &Scope,
    turn: &OpenclawTurn,
    timeout: Duration,
) -> Result<Evidence, Setback> {
    let prompt = scope.render(&turn.prompt)?;
    let session = scope.variables.get(var::SESSION);
    let session = session.ok_or(Setback::Error("the step has no session".to_owned()))?;
    let state_dir = scope.path(&turn.state_dir)?;
    let conversation = Conversation::new(&state_dir, &turn.agent_id, session, scope.state.clone());
    let (url, token) = (scope.render(&turn.url)?, super::token(turn.token_env.as_deref())?);
    let gateway = blocking(move || Gateway::new(&url, token)).await?;
    let before = conversation.clone();
    let mark = blocking(move || before.find().ok().and_then(Mark::of)).await.unwrap_or_default();

    let (mut streamed, start) = (String::new(), Instant::now());
    // Dropping the request hangs up, at which the gateway aborts the turn.
    let asking = gateway.ask(&turn.agent_id, &conversation.key, &prompt, &mut streamed);
    let asked = scope.stop.run_until_cancelled(tokio::time::timeout(timeout, asking)).await;
    let (asked, duration) = (asked.ok_or(Setback::Stopped)?, start.elapsed());

    let has_begun = !matches!(asked, Ok(Err(Trouble::NotBegun(_))));
    let patience = if has_begun { LOG_PATIENCE } else { Duration::ZERO };
    let redactor = &scope.spool.redactor;
    let logged = wait_for_log(&conversation, &mark, redactor, patience).await;

    let streamed = redactor.text(&streamed);
    let last = logged.as_ref().ok().and_then(|logged| logged.last.as_ref());
    let ending = match asked {
        Ok(Err(Trouble::Reported(cause))) => {
            ending::settle(Err(Trouble::Reported(redactor.text(&cause))), &streamed, last)
        }
        Ok(result) => ending::settle(result, &streamed, last),
        Err(_) => process::timed_out("the turn", timeout),
    };
    let reply = scope.keep(ending::reply(&streamed, last).into()).await?;
    let spool = scope.spool.clone();
    let log = match logged {
        Ok(logged) => blocking(move || logged.collect(&spool)).await,
        Err(reason) => Log::Missing { reason },
    };
    let action = Execution { ending, duration, output: None };
    Ok(Evidence { action, reply, log: Some(log), ..Evidence::default() })
}

/// Reads the log until it shows the turn's end. An error is the reason why there is no log.
async fn wait_for_log(
    conversation: &Conversation,
    mark: &Mark,
    redactor: &Redactor,
    patience: Duration,
) -> Result<Logged, String> {
    let deadline = Instant::now() + patience;
    loop {
        let (conversation, mark, redactor) = (conversation.clone(), mark.clone(), redactor.clone());
        let logged =
            blocking(move || Ok(Logged::since(mark, conversation.find()?, &redactor))).await;
        if logged.as_ref().is_ok_and(Logged::is_closed) || Instant::now() >= deadline {
            return logged;
        }
        sleep(LOG_INTERVAL).await;
    }
}
