//! Lists of rounds, without their plans or results.

use chrono::{DateTime, Utc};
use muster_protocol::{Commit, RoundNumber, RoundState, Trigger, Verdict};
use sqlx::types::Json;

use crate::{
    model::{plan::change::Refs, purpose::Purpose},
    store::{Db, Result},
};

#[derive(Clone, Debug)]
pub struct Round {
    pub number: RoundNumber,
    pub project: String,
    pub commit: Commit,
    /// The first line of the commit's message.
    pub subject: String,
    /// Known only for a round that feeds the history.
    pub parent: Option<Commit>,
    pub suite: Option<String>,
    pub state: RoundState,
    pub partial: bool,
    pub purpose: Purpose,
    /// For a probe, the round whose regression is being bisected.
    pub probe_of: Option<RoundNumber>,
    pub change: Option<Refs>,
    pub trigger: Trigger,
    pub depth: i64,
    pub verdict: Option<Verdict>,
    pub created_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy)]
pub enum Listing {
    /// Those that were asked for in their own right.
    Own,
    /// Those that are queued or running, whatever they are for.
    Open,
    /// On changes, and on other commits that the branch does not have.
    OffBranch,
    /// The sub-rounds of this one, and the probes of its bisections.
    RunFor(RoundNumber),
}

/// Newest first, from the round numbered `from` back.
pub async fn list(db: &mut Db, listing: Listing, from: i64, limit: i64) -> Result<Vec<Round>> {
    macro_rules! numbers {
        ($query:literal $(, $argument:expr)?) => {
            sqlx::query_scalar!($query, from, limit $(, $argument)?).fetch_all(&mut *db).await?
        };
    }
    // A query each, so that each is planned with its own index.
    let numbers = match listing {
        Listing::Own => numbers!(
            "select number from rounds where number <= $1 and purpose not in ('bisection', 'try') and serves is null
             order by number desc limit $2"
        ),
        Listing::Open => numbers!(
            "select number from rounds where number <= $1 and ended_at is null order by number desc limit $2"
        ),
        Listing::OffBranch => numbers!(
            "select number from rounds where number <= $1 and purpose = 'qualification' and not feeds_history
             order by number desc limit $2"
        ),
        Listing::RunFor(round) => numbers!(
            "select number from rounds where number <= $1 and (serves = $3 or probe_of = $3)
             order by number desc limit $2",
            round.0
        ),
    };
    numbered(db, &numbers).await
}

pub async fn newest(db: &mut Db, limit: i64) -> Result<Vec<Round>> {
    list(db, Listing::Own, i64::MAX, limit).await
}

pub async fn get(db: &mut Db, number: RoundNumber) -> Result<Option<Round>> {
    Ok(numbered(db, &[number.0]).await?.pop())
}

pub(super) async fn numbered(db: &mut Db, numbers: &[i64]) -> Result<Vec<Round>> {
    sqlx::query!(
        r#"select number, project, commit as "commit: Commit", subject, suite, state as "state: RoundState",
                  partial, purpose, regrade_of, verdict as "verdict: Verdict", serves,
                  trigger as "trigger: Trigger", depth, created_at, ended_at, probe_of,
                  parent as "parent: Commit", refs as "refs: Json<Refs>"
           from rounds where number = any($1) order by number desc"#,
        numbers,
    )
    .map(|row| Round {
        number: row.number.into(),
        project: row.project,
        commit: row.commit,
        subject: row.subject,
        parent: row.parent,
        suite: row.suite,
        state: row.state,
        partial: row.partial,
        purpose: Purpose::stored(&row.purpose, row.regrade_of, row.serves),
        probe_of: row.probe_of.map(RoundNumber),
        change: row.refs.map(|refs| refs.0),
        trigger: row.trigger,
        depth: row.depth,
        verdict: row.verdict,
        created_at: row.created_at,
        ended_at: row.ended_at,
    })
    .fetch_all(db)
    .await
}
