//! What finished rounds cost, and what their hosts were made of.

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
