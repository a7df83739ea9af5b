//! The cells and findings of finished rounds.

use muster_protocol::{Outcome, RoundNumber};
use muster_verdict::{Finding, Labels};
use sqlx::types::Json;

use super::{Db, Result, jsonb, parse};
use crate::judging::JudgedCell;

pub async fn insert(
    db: &mut Db,
    round: RoundNumber,
    cells: &[JudgedCell],
    findings: &[Finding],
) -> Result<()> {
    let columns = cells.iter().map(|cell| {
        let outcome = cell.outcome.map(Outcome::as_str);
        (&*cell.scenario, &*cell.host, outcome, cell.cascade_of.as_deref(), cell.reason.as_deref())
    });
    let (scenarios, hosts, outcomes, roots, reasons): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        columns.collect();
    sqlx::query!(
        "insert into cells (round, scenario, host, outcome, cascade_of, reason, position)
         select $1, * from unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) with ordinality",
        round.0,
        &scenarios as &[&str],
        &hosts as &[&str],
        &outcomes as &[Option<&str>],
        &roots as &[Option<&str>],
        &reasons as &[Option<&str>],
    )
    .execute(&mut *db)
    .await?;

    for (position, finding) in (1..).zip(findings) {
        sqlx::query!(
            "insert into findings (round, position, scenario, class, hosts, cascades, split, summary)
             values ($1, $2, $3, $4, $5, $6, $7, $8)",
            round.0,
            position,
            finding.scenario,
            finding.class.as_str(),
            &finding.hosts,
            &finding.cascades,
            finding.split.as_ref().map(jsonb).transpose()?,
            finding.summary,
        )
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

pub async fn cells(db: &mut Db, round: RoundNumber) -> Result<Vec<JudgedCell>> {
    sqlx::query!(
        "select scenario, host, outcome, cascade_of, reason from cells where round = $1 order by position",
        round.0,
    )
    .try_map(|row| {
        Ok(JudgedCell {
            scenario: row.scenario,
            host: row.host,
            outcome: Some(parse(&row.outcome)?),
            cascade_of: row.cascade_of,
            reason: row.reason,
        })
    })
    .fetch_all(db)
    .await
}

pub async fn findings(db: &mut Db, round: RoundNumber) -> Result<Vec<Finding>> {
    sqlx::query!(
        r#"select scenario, class, hosts, cascades, split as "split: Json<Labels>", summary
           from findings where round = $1 order by position"#,
        round.0,
    )
    .try_map(|row| {
        Ok(Finding {
            scenario: row.scenario,
            class: parse(&row.class)?,
            hosts: row.hosts,
            cascades: row.cascades,
            split: row.split.map(|split| split.0),
            summary: row.summary,
        })
    })
    .fetch_all(db)
    .await
}
