//! How far each schedule has come. Every time here is the database's.

use chrono::{DateTime, Utc};
use muster_protocol::{RoundNumber, Verdict};

use super::{Db, Result, Run, storable};

pub struct Progress {
    pub now: DateTime<Utc>,
    pub settled_until: DateTime<Utc>,
    pub last_round: Option<LastRound>,
    /// Why the firing that is due has no round yet.
    pub trouble: Option<String>,
    pub tried_at: Option<DateTime<Utc>>,
}

pub struct LastRound {
    pub number: RoundNumber,
    pub commit: String,
    pub is_open: bool,
    pub verdict: Option<Verdict>,
}

/// A schedule that is new has missed nothing.
pub async fn register(db: &mut Db, key: &str) -> Result<()> {
    sqlx::query!("insert into schedules (key) values ($1) on conflict do nothing", key)
        .run(db)
        .await
}

pub async fn keep_only(db: &mut Db, keys: &[String]) -> Result<()> {
    sqlx::query!("delete from schedules where key <> all($1)", keys).run(db).await
}

pub async fn progress(db: &mut Db, key: &str) -> Result<Option<Progress>> {
    sqlx::query!(
        r#"select now() as "now!", settled_until, trouble, tried_at, last_round, commit as "commit?",
                  ended_at is null as "is_open!", verdict as "verdict: Verdict"
           from schedules left join rounds on number = last_round where key = $1"#,
        key,
    )
    .map(|row| {
        let last_round = row.last_round.zip(row.commit).map(|(number, commit)| LastRound {
            number: number.into(),
            commit,
            is_open: row.is_open,
            verdict: row.verdict,
        });
        let (now, settled_until) = (row.now, row.settled_until);
        Progress { now, settled_until, last_round, trouble: row.trouble, tried_at: row.tried_at }
    })
    .fetch_optional(db)
    .await
}

/// Takes every firing up to now. False if another coordinator has taken any since `seen`.
pub async fn settle(db: &mut Db, key: &str, seen: &Progress) -> Result<bool> {
    let settled = sqlx::query!(
        "update schedules set settled_until = greatest(now(), $3), trouble = null, tried_at = null
         where key = $1 and settled_until = $2",
        key,
        seen.settled_until,
        seen.now,
    );
    Ok(settled.execute(db).await?.rows_affected() == 1)
}

pub async fn set_last_round(db: &mut Db, key: &str, round: RoundNumber) -> Result<()> {
    sqlx::query!("update schedules set last_round = $2 where key = $1", key, round.0).run(db).await
}

pub async fn set_trouble(db: &mut Db, key: &str, seen: &Progress, trouble: &str) -> Result<()> {
    sqlx::query!(
        "update schedules set trouble = $3, tried_at = now() where key = $1 and settled_until = $2",
        key,
        seen.settled_until,
        storable(trouble),
    )
    .run(db)
    .await
}
