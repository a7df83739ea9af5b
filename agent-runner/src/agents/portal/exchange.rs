//! Sees a turn through to its end, whatever becomes of the connection.
//!
//! The prompt is sent once. The Portal would take the same request again as a wish to re-attach,
//! but one that had lost its records would run the turn anew, so recovery only ever reads.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::api::{Refusal, Request, State, Stored};
use crate::agents::completion::{Completion, Cut};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Enough for its container to be made anew.
const MAX_ABSENCE: Duration = Duration::from_mins(5);
const CANCEL_TRIES: usize = 4;

/// Where there are words, they are those of the Portal's error frame.
pub enum End {
    Refused(Refusal),
    /// The stream reached `[DONE]`, with or without an answer.
    Done,
    /// The turn is complete, but its stored stream is not, for this cause.
    Garbled(String),
    Interrupted(Option<String>),
    Cancelled,
    Rejected(Option<String>),
    Unresolved(Option<String>),
    /// The stream broke, for this cause, and the Portal does not know the request.
    Unknown(String),
    /// The Portal no longer answers, for this cause.
    Lost(String),
    TimedOut(Duration),
}

impl End {
    pub fn may_have_begun(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Rejected(_))
    }

    pub fn may_run_on(&self) -> bool {
        matches!(self, Self::Unresolved(_) | Self::Unknown(_) | Self::Lost(_) | Self::TimedOut(_))
    }
}

pub async fn take_turn(
    request: &Request<'_>,
    prompt: &str,
    limit: Duration,
    completion: &mut Completion,
) -> End {
    if let Ok(end) = timeout(limit, converse(request, prompt, completion)).await {
        return end;
    }
    // Time that ran out while the Portal was out of reach does not show that the agent was slow.
    match request.look_up().await {
        Ok(stored) => end_of(stored, completion).await.unwrap_or(End::TimedOut(limit)),
        Err(cause) => End::Lost(cause),
    }
}

async fn converse(request: &Request<'_>, prompt: &str, completion: &mut Completion) -> End {
    let streamed = match request.send(prompt, completion).await {
        Err(refusal) => return End::Refused(refusal),
        Ok(Ok(())) if !completion.text.trim().is_empty() => return End::Done,
        Ok(Ok(())) => End::Done,
        Ok(Err(Cut::Reported(words))) => End::Interrupted(Some(words)),
        Ok(Err(Cut::Broken(cause))) => {
            warn!("the Portal's stream broke off, so the turn's result will be fetched");
            return recover(request, completion).await.unwrap_or(End::Unknown(cause));
        }
    };
    // Only its state tells a turn that went wrong from one that was stopped or never let in.
    match request.look_up().await.map(|stored| stored.state) {
        Ok(State::Complete | State::Interrupted | State::Unknown) | Err(_) => streamed,
        Ok(_) => recover(request, completion).await.unwrap_or(streamed),
    }
}

/// Waits for the turn's stored result. None if the Portal does not know the request.
async fn recover(request: &Request<'_>, completion: &mut Completion) -> Option<End> {
    let (mut heard_at, mut was_unknown) = (Instant::now(), false);
    loop {
        match request.look_up().await {
            Ok(Stored { state: State::Unknown, .. }) if was_unknown => return None,
            Ok(stored) => {
                // The first question may have overtaken the prompt.
                (heard_at, was_unknown) = (Instant::now(), stored.state == State::Unknown);
                if let Some(end) = end_of(stored, completion).await {
                    return Some(end);
                }
            }
            Err(cause) if heard_at.elapsed() >= MAX_ABSENCE => return Some(End::Lost(cause)),
            Err(_) => {}
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// None unless the Portal has the turn down as ended.
async fn end_of(Stored { state, events }: Stored, completion: &mut Completion) -> Option<End> {
    let replayed = match state {
        State::Active | State::Unknown => return None,
        _ if events.is_empty() => Err(Cut::Broken("it is empty".to_owned())),
        _ => completion.replay(events).await,
    };
    let words = match (state, replayed) {
        (State::Complete, Ok(())) => return Some(End::Done),
        (State::Complete, Err(Cut::Broken(cause))) => return Some(End::Garbled(cause)),
        (_, Err(Cut::Reported(words))) => Some(words),
        _ => None,
    };
    Some(match state {
        State::Cancelled => End::Cancelled,
        State::Rejected => End::Rejected(words),
        State::Unresolved => End::Unresolved(words),
        _ => End::Interrupted(words),
    })
}

/// Whether the turn is known to be over. The Portal declines while it is still admitting a turn.
pub async fn cancel(request: &Request<'_>) -> bool {
    for earlier_tries in 0..CANCEL_TRIES {
        if earlier_tries > 0 {
            sleep(POLL_INTERVAL).await;
        }
        let is_over = |stored: Stored| {
            !matches!(stored.state, State::Active | State::Unresolved | State::Unknown)
        };
        if request.cancel().await || request.look_up().await.is_ok_and(is_over) {
            return true;
        }
    }
    false
}
