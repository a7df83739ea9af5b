//! Searches between two commits that a server has been asked for.

use muster_protocol::{BisectionState, Commit, RoundNumber};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::{Db, LockSpace, Result, Run, storable};
use crate::model::bisection::Bisection;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BisectionOrder {
    pub id: i64,
    pub scenario: String,
    pub good: Commit,
    pub bad: Commit,
    pub hosts: Vec<String>,
    pub measure: Option<String>,
    pub state: BisectionState,
    /// The round of its latest probe.
    pub probe: Option<RoundNumber>,
    /// Null unless it is `finished`.
    pub found: Option<Bisection>,
    /// Null unless it ended in an `error`.
    pub reason: Option<String>,
}

pub enum End<'a> {
    Finished { bisection: i64 },
    Cancelled,
    Error { reason: &'a str },
}

pub async fn insert(
    db: &mut Db,
    scenario: &str,
    [good, bad]: [&Commit; 2],
    hosts: &[String],
    measure: Option<&str>,
) -> Result<i64> {
    sqlx::query_scalar!(
        "insert into bisection_orders (scenario, good, bad, hosts, measure) values ($1, $2, $3, $4, $5) returning id",
        scenario,
        good.as_str(),
        bad.as_str(),
        hosts,
        measure,
    )
    .fetch_one(db)
    .await
}

/// Newest first.
pub async fn up_to(db: &mut Db, highest: i64, limit: i64) -> Result<Vec<BisectionOrder>> {
    sqlx::query!(
        r#"select id, scenario, good as "good: Commit", bad as "bad: Commit", hosts, measure,
                  state as "state: BisectionState", probe, reason,
                  (select found from bisections where id = bisection) as "found: Json<Bisection>"
           from bisection_orders where id <= $1 order by id desc limit $2"#,
        highest,
        limit,
    )
    .map(|row| BisectionOrder {
        id: row.id,
        scenario: row.scenario,
        good: row.good,
        bad: row.bad,
        hosts: row.hosts,
        measure: row.measure,
        state: row.state,
        probe: row.probe.map(RoundNumber),
        found: row.found.map(|found| found.0),
        reason: row.reason,
    })
    .fetch_all(db)
    .await
}

pub async fn get(db: &mut Db, id: i64) -> Result<Option<BisectionOrder>> {
    Ok(up_to(db, id, 1).await?.pop().filter(|order| order.id == id))
}

pub async fn earliest_open(db: &mut Db) -> Result<Option<BisectionOrder>> {
    let id = sqlx::query_scalar!("select min(id) from bisection_orders where ended_at is null");
    let Some(id) = id.fetch_one(&mut *db).await? else { return Ok(None) };
    get(db, id).await
}

/// Those of the scenario that have not ended, oldest first.
pub async fn open_for(db: &mut Db, scenario: &str) -> Result<Vec<BisectionOrder>> {
    let ids = sqlx::query_scalar!(
        "select id from bisection_orders where ended_at is null and scenario = $1 order by id",
        storable(scenario),
    );
    let mut orders = Vec::new();
    for id in ids.fetch_all(&mut *db).await? {
        orders.extend(get(db, id).await?);
    }
    Ok(orders)
}

/// Takes the right to serve orders, which lasts as long as this connection.
pub async fn try_lock(db: &mut Db) -> Result<bool> {
    LockSpace::Bisections.try_lock(db, "orders").await
}

/// Locks the order until the transaction ends. False if it has ended, or has gone past `probe`: a
/// server that lost its connection, and so the right to serve, may not know it yet.
pub async fn lock_at(db: &mut Db, id: i64, probe: Option<RoundNumber>) -> Result<bool> {
    let locked = sqlx::query_scalar!(
        "select id from bisection_orders
         where id = $1 and ended_at is null and probe is not distinct from $2 for no key update",
        id,
        probe.map(|round| round.0),
    );
    Ok(locked.fetch_optional(db).await?.is_some())
}

pub async fn note_probe(db: &mut Db, id: i64, probe: RoundNumber) -> Result<()> {
    sqlx::query!(
        "update bisection_orders set state = 'running', probe = $2 where id = $1",
        id,
        probe.0
    )
    .run(db)
    .await
}

/// Only an order's first end counts.
pub async fn end(db: &mut Db, id: i64, end: End<'_>) -> Result<()> {
    let (state, bisection, reason) = match end {
        End::Finished { bisection } => (BisectionState::Finished, Some(bisection), None),
        End::Cancelled => (BisectionState::Cancelled, None, None),
        End::Error { reason } => (BisectionState::Error, None, Some(storable(reason))),
    };
    sqlx::query!(
        "update bisection_orders set state = $2, bisection = $3, reason = $4, ended_at = now()
         where id = $1 and ended_at is null",
        id,
        state.as_str(),
        bisection,
        reason,
    )
    .run(db)
    .await
}
