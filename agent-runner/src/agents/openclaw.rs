//! The `openclaw` agent: one turn of a pinned conversation, through OpenClaw's gateway.
//!
//! The stream alone cannot tell a good turn from a bad one. The gateway sends its own apologies as
//! if the model had said them, ends an abandoned turn like any other, and calls every failure of
//! the model server a timeout. So the turn's ending is settled with the session log.

mod ending;
mod gateway;
mod sessions;

use std::time::{Duration, Instant};

use muster_protocol::{
    evidence::{Evidence, Execution, Log},
    job::OpenclawTurn,
    template::var,
};
use tokio::time::sleep;

use self::{
    gateway::{Gateway, Trouble},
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
    let conversation = Conversation::new(&scope.path(&turn.state_dir)?, &turn.agent_id, session);
    let (url, token) = (scope.render(&turn.url)?, super::token(turn.token_env.as_deref())?);
    let gateway = blocking(move || Gateway::new(&url, token)).await?;
    let mark = conversation.mark().await;

    let (mut streamed, start) = (String::new(), Instant::now());
    // Dropping the request hangs up, at which the gateway aborts the turn.
    let asking = gateway.ask(&turn.agent_id, &conversation.key, &prompt, &mut streamed);
    let asked = scope.stop.run_until_cancelled(tokio::time::timeout(timeout, asking)).await;
    let (asked, duration) = (asked.ok_or(Setback::Stopped)?, start.elapsed());

    let has_begun = !matches!(asked, Ok(Err(Trouble::NotBegun(_))));
    let patience = Instant::now() + if has_begun { LOG_PATIENCE } else { Duration::ZERO };
    let logged = loop {
        let logged = conversation.since(&mark).await;
        let is_whole = logged.as_ref().is_ok_and(|logged| logged.is_closed());
        if is_whole || Instant::now() >= patience {
            break logged;
        }
        sleep(LOG_INTERVAL).await;
    };

    let last = logged.as_ref().ok().and_then(|logged| logged.last.as_ref());
    let ending = match asked {
        Ok(result) => ending::settle(result, &streamed, last),
        Err(_) => process::timed_out("the turn", timeout),
    };
    let reply = scope.keep(ending::reply(&streamed, last).into()).await?;
    let spool = scope.spool.clone();
    let log = match logged {
        Ok(logged) => {
            blocking(move || super::log::collect(&logged.file, logged.earlier_turns, &spool)).await
        }
        Err(reason) => Log::Missing { reason },
    };
    let action = Execution { ending, duration, output: None };
    Ok(Evidence { action, reply, log: Some(log), ..Evidence::default() })
}
