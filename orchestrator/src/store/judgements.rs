//! The cells, findings and scores of finished rounds.

use std::collections::HashMap;

use muster_protocol::{Outcome, RoundNumber};
use muster_verdict::{Finding, Mend, Score};
use sqlx::types::Json;

use super::{Db, Result, Run, jsonb};
use crate::model::judged::{Judged, JudgedCell};

pub async fn insert(db: &mut Db, round: RoundNumber, judged: &Judged) -> Result<()> {
    let Judged { cells, findings, mends, scores, .. } = judged;
    sqlx::query!(
        "insert into cells (round, scenario, host, outcome, cascade_of, reason, case_id, position)
         select $1, * from unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[])
         with ordinality",
        round.0,
        &Vec::from_iter(cells.iter().map(|cell| &*cell.scenario)) as &[&str],
        &Vec::from_iter(cells.iter().map(|cell| &*cell.host)) as &[&str],
        &Vec::from_iter(cells.iter().map(|cell| cell.outcome.map(Outcome::as_str))) as &[Option<&str>],
        &Vec::from_iter(cells.iter().map(|cell| cell.cascade_of.as_deref())) as &[Option<&str>],
        &Vec::from_iter(cells.iter().map(|cell| cell.reason.as_deref())) as &[Option<&str>],
        &Vec::from_iter(cells.iter().map(|cell| cell.case.as_deref())) as &[Option<&str>],
    )
    .run(db)
    .await?;

    sqlx::query!(
        "with mended as (update rounds set mends = $3, scores = $4 where number = $1)
         insert into findings (round, finding, position) select $1, * from unnest($2::jsonb[]) with ordinality",
        round.0,
        &findings.iter().map(jsonb).collect::<Result<Vec<_>>>()?,
        jsonb(mends)?,
        jsonb(scores)?,
    )
    .run(db)
    .await
}

pub async fn cells(db: &mut Db, round: RoundNumber) -> Result<Vec<JudgedCell>> {
    sqlx::query_as!(
        JudgedCell,
        r#"select scenario, case_id as case, host, outcome as "outcome?: _", cascade_of, reason
           from cells where round = $1 order by position"#,
        round.0,
    )
    .fetch_all(db)
    .await
}

/// By the case's id and the host.
pub async fn outcomes_of_cases(
    db: &mut Db,
    round: RoundNumber,
    set: &str,
) -> Result<HashMap<(String, String), Outcome>> {
    let rows = sqlx::query!(
        r#"select case_id as "case!", host, outcome as "outcome: Outcome" from cells
           where round = $1 and case_id is not null and starts_with(scenario, $2 || '[')"#,
        round.0,
        set,
    );
    Ok(rows
        .map(|row| ((row.case, row.host), row.outcome))
        .fetch_all(db)
        .await?
        .into_iter()
        .collect())
}

pub async fn findings(db: &mut Db, round: RoundNumber) -> Result<Vec<Finding>> {
    let findings = sqlx::query_scalar!(
        r#"select finding as "finding: Json<Finding>" from findings where round = $1 order by position"#,
        round.0,
    );
    Ok(findings.fetch_all(db).await?.into_iter().map(|finding| finding.0).collect())
}

pub async fn mends_and_scores(db: &mut Db, round: RoundNumber) -> Result<(Vec<Mend>, Vec<Score>)> {
    let row = sqlx::query!(
        r#"select mends as "mends: Json<Vec<Mend>>", scores as "scores: Json<Vec<Score>>"
           from rounds where number = $1"#,
        round.0,
    );
    row.fetch_one(db).await.map(|row| (row.mends.0, row.scores.0))
}
