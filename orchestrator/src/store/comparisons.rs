//! What a change is compared with, and what came of that.

use muster_protocol::{Commit, RoundNumber};
use sqlx::types::Json;

use super::{Db, Result, Run, jsonb};
use crate::model::comparison::Comparison;

/// The finished rounds that can speak for the base of `round`: its own, and then the latest first.
/// Hosts and models drift, so those that are a week older than it cannot.
pub async fn base_rounds(
    db: &mut Db,
    round: RoundNumber,
    base: &Commit,
) -> Result<Vec<RoundNumber>> {
    let numbers = sqlx::query_scalar!(
        "select number from rounds
         where commit = $2 and number <> $1 and state = 'finished' and purpose in ('qualification', 'base')
           and ended_at > (select created_at from rounds where number = $1) - interval '7 days'
         order by serves is not distinct from $1 desc, number desc limit 16",
        round.0,
        base.as_str(),
    );
    Ok(numbers.fetch_all(db).await?.into_iter().map(RoundNumber).collect())
}

pub async fn insert(db: &mut Db, round: RoundNumber, comparison: &Comparison) -> Result<()> {
    sqlx::query!("insert into comparisons values ($1, $2)", round.0, jsonb(comparison)?)
        .run(db)
        .await
}

pub async fn get(db: &mut Db, round: RoundNumber) -> Result<Option<Comparison>> {
    let stored = sqlx::query_scalar!(
        r#"select comparison as "comparison: Json<Comparison>" from comparisons where round = $1"#,
        round.0,
    );
    Ok(stored.fetch_optional(db).await?.map(|comparison| comparison.0))
}
