//! Follows a conversation's log across one turn.
//!
//! The turn is found by its place in the log and not by its prompt, to which OpenClaw and whatever
//! stands in front of it add words of their own.

use std::time::Duration;

use muster_protocol::evidence::Log;
use tokio::time::{Instant, sleep};

use super::{
    logged::{LastAction, Logged, Mark},
    sessions::Conversation,
};
use crate::{runtime::blocking, spool::Spool};

/// How long the log may lag behind the stream.
const PATIENCE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Follower {
    conversation: Conversation,
    mark: Mark,
    subagents: Vec<Mark>,
}

impl Follower {
    /// Call it before the prompt is sent.
    pub async fn start(conversation: Conversation) -> Self {
        blocking(move || {
            let mark = conversation.find().ok().and_then(Mark::of).unwrap_or_default();
            let subagents = conversation.subagents().filter_map(Mark::of).collect();
            Self { conversation, mark, subagents }
        })
        .await
    }

    /// Spools the log, and gives the last thing that the model did in the turn.
    pub async fn finish(self, has_begun: bool, spool: &Spool) -> (Log, Option<LastAction>) {
        let deadline = Instant::now() + if has_begun { PATIENCE } else { Duration::ZERO };
        let mut logged = self.read(spool).await;
        while !logged.as_ref().is_ok_and(Logged::is_closed) && Instant::now() < deadline {
            sleep(INTERVAL).await;
            logged = self.read(spool).await;
        }
        match logged {
            Ok(mut logged) => {
                let (last, spool) = (logged.last.take(), spool.clone());
                let collecting = blocking(move || {
                    let at_work = |log| Mark::unless_idle(&self.subagents, log);
                    logged.collect(self.conversation.subagents().filter_map(at_work), &spool)
                });
                (collecting.await, last)
            }
            Err(reason) => (Log::Missing { reason }, None),
        }
    }

    /// An error is the reason why there is no log.
    async fn read(&self, spool: &Spool) -> Result<Logged, String> {
        let (conversation, mark) = (self.conversation.clone(), self.mark.clone());
        let redactor = spool.redactor.clone();
        blocking(move || Ok(Logged::since(mark, conversation.find()?, &redactor))).await
    }
}
