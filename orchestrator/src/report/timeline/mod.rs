//! A page of a session: prompts, tool calls and answers in order, with the budget as it was spent.

mod entry;
mod outline;

use std::io;

use muster_guard::{Limit, Policy, Spent};
use muster_protocol::{Digest, evidence::SubagentLog};
use muster_runner::runtime::blocking;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use tokio::sync::Semaphore;

use self::outline::Outline;
use super::{Paging, attempt::load_scope, sessions::ListedSession};
use crate::store::{self, Db, logs::Logs};

pub use self::entry::{CallEntry, Entry};

/// A page takes two passes over its log, so a few large ones could otherwise starve the graders.
static READERS: Semaphore = Semaphore::const_new(2);

/// Which turns of which log, under which budget.
#[derive(Clone)]
pub struct Scope {
    pub log: Digest,
    pub subagents: Vec<SubagentLog>,
    /// For an attempt, how many turns came before its own. Those share one budget.
    pub after: Option<usize>,
    /// With none, the default is drawn.
    pub policies: Vec<Policy>,
}

/// With no `cursor`, the page that has this call, or else the one that tripped the guard.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Focus {
    /// The turn of the call whose page is wanted, from 1.
    turn: Option<usize>,
    /// The number of that call, from 1.
    call: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Timeline {
    pub session: Digest,
    pub budget: Spent,
    /// False if this is only the default budget, which no guard is known to have enforced.
    pub enforced: bool,
    /// The first call that exhausted it.
    pub trip: Option<Trip>,
    /// How many entries come before these, and how many there are in all.
    pub start: usize,
    pub total: usize,
    pub entries: Vec<Entry>,
    pub next: Option<i64>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Trip {
    pub turn: usize,
    pub call: usize,
    pub limit: Limit,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its log has been pruned")]
    Pruned,
    #[error(transparent)]
    Unreadable(#[from] muster_transcript::ReadError),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Scope {
    /// Each turn has a budget of its own here, so only a single turn can be drawn under its attempt's guard.
    pub async fn whole(db: &mut Db, session: &ListedSession) -> store::Result<Self> {
        let log = session.summary.id;
        if session.summary.turns == 1
            && let Some(attempt) = session.source.attempt
            && let Some(scope) = load_scope(db, attempt).await?
            && (scope.log, scope.after) == (log, Some(0))
        {
            return Ok(scope);
        }
        Ok(Self { log, subagents: session.subagents.clone(), after: None, policies: Vec::new() })
    }
}

impl Timeline {
    pub async fn load(
        pool: &PgPool,
        scope: Scope,
        focus: Focus,
        paging: Paging,
    ) -> Result<Self, Error> {
        let permit = READERS.acquire().await;
        let mut logs =
            match Logs::get(&mut *pool.acquire().await?, scope.log, &scope.subagents).await {
                Err(store::Error::RowNotFound) => return Err(Error::Pruned),
                logs => logs?,
            };
        blocking(move || {
            // Held here, since the work goes on even if the client has left.
            let _permit = permit;
            let session = logs.read()?;
            let Outline { budget, slots } = Outline::of(&session, &scope);
            let trip = slots.iter().find_map(|slot| slot.trip());

            let (total, limit) = (slots.len(), paging.limit());
            let wanted = focus.turn.zip(focus.call).or(trip.map(|trip| (trip.turn, trip.call)));
            let start = match (paging.cursor, wanted) {
                (None, Some(call)) => {
                    let index = slots.iter().position(|slot| slot.call() == Some(call));
                    index.unwrap_or(0) / limit * limit
                }
                // Past the end is the last page.
                _ if paging.offset() as usize >= total => total.saturating_sub(1) / limit * limit,
                _ => paging.offset() as usize,
            };
            let end = total.min(start + limit);

            let shown = &slots[start..end];
            let parts = shown.iter().flat_map(|slot| slot.parts());
            let mut passages = logs.passages(parts)?;
            let entries = shown.iter().map(|slot| Entry::new(slot, &session, &mut passages));
            Ok(Self {
                session: scope.log,
                budget,
                enforced: !scope.policies.is_empty(),
                trip,
                start,
                total,
                entries: entries.collect(),
                next: (end < total).then_some(end as i64),
            })
        })
        .await
    }
}
