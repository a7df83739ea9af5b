//! What finished rounds cost, and what their hosts were made of.

use chrono::{DateTime, Utc};
use muster_protocol::RoundNumber;
use sqlx::types::Json;

use super::{Db, Result, Run, jsonb};
use crate::model::{
    environment::{Environments, HostEnvironment},
    measures::Totals,
};

pub async fn set(
    db: &mut Db,
    round: RoundNumber,
    totals: &Totals,
    environments: &Environments,
) -> Result<()> {
    sqlx::query!(
        "update rounds set totals = $2, environments = $3 where number = $1",
        round.0,
        jsonb(totals)?,
        jsonb(environments)?,
    )
    .run(db)
    .await
}

pub async fn get(db: &mut Db, round: RoundNumber) -> Result<Totals> {
    let totals = sqlx::query_scalar!(
        r#"select totals as "totals: Json<Totals>" from rounds where number = $1"#,
        round.0
    );
    Ok(totals.fetch_one(db).await?.0)
}

pub async fn of_sub_rounds(db: &mut Db, round: RoundNumber) -> Result<Vec<Totals>> {
    let totals = sqlx::query_scalar!(
        r#"select totals as "totals: Json<Totals>" from rounds where serves = $1"#,
        round.0
    );
    Ok(totals.fetch_all(db).await?.into_iter().map(|totals| totals.0).collect())
}

/// The host's in the round `good`. With none, in the branch's last qualified round `before` that one.
pub async fn good_environment(
    db: &mut Db,
    host: &str,
    good: Option<RoundNumber>,
    before: RoundNumber,
) -> Result<Option<HostEnvironment>> {
    let found = sqlx::query_scalar!(
        r#"select environments -> $1 as "environment!: Json<HostEnvironment>" from rounds
           where number = coalesce($2, (select max(number) from rounds
                                        where number < $3 and feeds_history and verdict = 'qualified' and $1 = any(hosts)))
             and environments ? $1"#,
        host,
        good.map(|round| round.0),
        before.0,
    );
    Ok(found.fetch_optional(db).await?.map(|found| found.0))
}

/// What one round found of a host, or of one of its variants.
pub struct SeenEnvironment {
    pub round: RoundNumber,
    pub at: DateTime<Utc>,
    pub host: String,
    pub environment: HostEnvironment,
}

/// Oldest first, in so many of the latest rounds that its runner took part in.
pub async fn environments_of(
    db: &mut Db,
    runner: &str,
    rounds: i64,
) -> Result<Vec<SeenEnvironment>> {
    sqlx::query!(
        r#"select number, created_at, key as "host!", value as "environment!: Json<HostEnvironment>" from (
               select number, created_at, environments from rounds
               where regrade_of is null
                 and exists (select from jsonb_object_keys(environments) as host where split_part(host, '/', 1) = $1)
               order by number desc limit $2
           ) latest, jsonb_each(environments)
           where split_part(key, '/', 1) = $1 order by number, key"#,
        runner,
        rounds,
    )
    .map(|row| SeenEnvironment {
        round: row.number.into(),
        at: row.created_at,
        host: row.host,
        environment: row.environment.0,
    })
    .fetch_all(db)
    .await
}
