//! Bisections: those that rounds have asked for, and what each found.

use muster_protocol::{Commit, RoundNumber};
use sqlx::types::Json;

use super::{Db, LockSpace, Result, Run, jsonb, storable};
use crate::model::bisection::Bisection;

pub async fn request(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!("insert into bisection_requests values ($1) on conflict do nothing", round.0)
        .run(db)
        .await
}

pub async fn is_requested(db: &mut Db, round: RoundNumber) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select exists (select from bisection_requests where round = $1) as "exists!""#,
        round.0,
    )
    .fetch_one(db)
    .await
}

/// The earliest whose round has ended.
pub async fn next_request(db: &mut Db) -> Result<Option<RoundNumber>> {
    let round = sqlx::query_scalar!(
        "select min(round) from bisection_requests join rounds on number = round where ended_at is not null"
    );
    Ok(round.fetch_one(db).await?.map(RoundNumber))
}

/// Locks the request until the transaction ends. False if it has been closed.
pub async fn lock_request(db: &mut Db, round: RoundNumber) -> Result<bool> {
    let locked =
        sqlx::query!("select round from bisection_requests where round = $1 for update", round.0);
    Ok(locked.fetch_optional(db).await?.is_some())
}

pub async fn note_probe(db: &mut Db, round: RoundNumber, probe: RoundNumber) -> Result<()> {
    sqlx::query!("update rounds set probe_of = $1 where number = $2", round.0, probe.0)
        .run(db)
        .await
}

pub async fn open_probes(db: &mut Db, round: RoundNumber) -> Result<Vec<RoundNumber>> {
    sqlx::query_scalar!(
        r#"select number as "number: RoundNumber" from rounds where probe_of = $1 and ended_at is null"#,
        round.0,
    )
    .fetch_all(db)
    .await
}

pub async fn close_request(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!("delete from bisection_requests where round = $1", round.0).run(db).await
}

/// Takes the right to serve requests, which lasts as long as this connection.
pub async fn try_lock(db: &mut Db) -> Result<bool> {
    LockSpace::Bisections.try_lock(db, "").await
}

pub async fn insert(db: &mut Db, round: Option<RoundNumber>, found: &Bisection) -> Result<i64> {
    sqlx::query_scalar!(
        "insert into bisections (scenario, good, bad, round, found) values ($1, $2, $3, $4, $5) returning id",
        found.scenario,
        found.good.as_str(),
        found.bad.as_str(),
        round.map(|round| round.0),
        jsonb(found)?,
    )
    .fetch_one(db)
    .await
}

/// What was found when the fall after `good` was searched for to the end: by any round, or by
/// someone who named a culprit between these very commits.
pub async fn after(
    db: &mut Db,
    scenario: &str,
    [good, bad]: [&Commit; 2],
) -> Result<Option<Bisection>> {
    let found = sqlx::query_scalar!(
        r#"select found as "found: Json<Bisection>" from bisections
           where scenario = $1 and good = $2 and found -> 'cut_short' = 'false'
             and (round is not null or bad = $3 and found -> 'culprit' <> 'null' and not found ? 'measure')
           order by id desc limit 1"#,
        scenario,
        good.as_str(),
        bad.as_str(),
    );
    Ok(found.fetch_optional(db).await?.map(|found| found.0))
}

pub async fn of_round(db: &mut Db, round: RoundNumber) -> Result<Vec<Bisection>> {
    let found = sqlx::query_scalar!(
        r#"select found as "found: Json<Bisection>" from bisections where round = $1 order by id"#,
        round.0,
    );
    Ok(found.fetch_all(db).await?.into_iter().map(|found| found.0).collect())
}

/// Newest first.
pub async fn of_scenario(db: &mut Db, scenario: &str, limit: i64) -> Result<Vec<Bisection>> {
    let found = sqlx::query_scalar!(
        r#"select found as "found: Json<Bisection>" from bisections where scenario = $1 order by id desc limit $2"#,
        storable(scenario),
        limit,
    );
    Ok(found.fetch_all(db).await?.into_iter().map(|found| found.0).collect())
}
