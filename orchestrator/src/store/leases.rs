//! The leases of jobs. Every time here comes from the database's clock.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, Utc};
use muster_protocol::{JobId, RoundNumber};
use uuid::Uuid;

use super::{Db, Result, Run};

pub struct Grant<'a> {
    pub job: JobId,
    pub claim: Uuid,
    /// The scenario that it starts with.
    pub step: &'a str,
}

/// Gives each lease's token, which stays the same when a claim is answered twice.
pub async fn grant(db: &mut Db, grants: &[Grant<'_>]) -> Result<HashMap<JobId, Uuid>> {
    let (jobs, claims, steps): (Vec<i64>, Vec<Uuid>, Vec<&str>) =
        grants.iter().map(|grant| (grant.job.0, grant.claim, grant.step)).collect();
    let leased = sqlx::query!(
        r#"with leased as (
               update jobs
               set state = 'leased', token = coalesce(token, gen_random_uuid()),
                   claim = ($2::uuid[])[array_position($1, id)], step = ($3::text[])[array_position($1, id)],
                   leased_at = now(), expires_at = now() + lease
               where id = any($1::bigint[])
               returning id, token, runner, variant, (select commit from rounds where number = round)
           ), moved as (
               update hosts set commit = leased.commit, variant = leased.variant from leased
               where name = runner and (hosts.commit, hosts.variant) is distinct from (leased.commit, leased.variant)
           )
           select id, token as "token!" from leased"#,
        &jobs,
        &claims,
        &steps as &[&str],
    );
    Ok(leased.fetch_all(db).await?.into_iter().map(|row| (row.id.into(), row.token)).collect())
}

/// Whether the lease was still there to renew. One that has run out but is not yet reaped is.
pub async fn renew(db: &mut Db, id: JobId) -> Result<bool> {
    let renewed = sqlx::query!(
        "update jobs set expires_at = now() + lease where id = $1 and state = 'leased'",
        id.0
    );
    Ok(renewed.execute(db).await?.rows_affected() == 1)
}

/// Moving on is a sign of life, so it renews the lease too.
pub async fn advance(db: &mut Db, id: JobId, step: &str) -> Result<()> {
    // Not `now()`, which is when the transaction began, and may be more than a lease ago.
    sqlx::query!(
        "update jobs set step = $2, expires_at = clock_timestamp() + lease where id = $1",
        id.0,
        step
    )
    .run(db)
    .await
}

pub struct Lapsed {
    pub round: RoundNumber,
    pub job: JobId,
    pub runner: String,
}

/// Jobs whose leases ran out, apart from those whose runners have not had a whole lease period
/// in which to reach a coordinator.
pub async fn expired(db: &mut Db, reachable_for: Duration) -> Result<Vec<Lapsed>> {
    sqlx::query_as!(
        Lapsed,
        "select round, id as job, runner from jobs
         where state = 'leased' and expires_at < now() and lease <= make_interval(secs => $1)",
        reachable_for.as_secs_f64(),
    )
    .fetch_all(db)
    .await
}

pub async fn now(db: &mut Db) -> Result<DateTime<Utc>> {
    sqlx::query_scalar!(r#"select now() as "now!""#).fetch_one(db).await
}
