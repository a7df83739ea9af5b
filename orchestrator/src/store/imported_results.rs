//! The rows of ingested result tables.

use chrono::{DateTime, Utc};
use muster_protocol::{Outcome, RoundNumber};
use muster_transcript::table::Row;

use super::{Db, Result, Run, imported_files::FileId, storable};

/// A table's row, and which attempt at its cell it is.
pub type Numbered<'a> = (&'a Row, i32);

/// A stored result for the same round, host, scenario and attempt as one of a table's rows.
pub struct Counterpart {
    /// The row's index among those asked about.
    pub index: usize,
    pub campaign: String,
    pub commit: String,
    pub outcome: Outcome,
}

fn cell_columns(rows: &[Numbered<'_>]) -> (Vec<String>, Vec<String>, Vec<String>, Vec<i32>) {
    let cell = |(row, attempt): &Numbered| {
        (storable(&row.round), storable(&row.host), storable(&row.scenario), *attempt)
    };
    rows.iter().map(cell).collect()
}

pub async fn counterparts(db: &mut Db, rows: &[Numbered<'_>]) -> Result<Vec<Counterpart>> {
    let (rounds, hosts, scenarios, attempts) = cell_columns(rows);
    let times: Vec<_> = rows.iter().map(|(row, _)| row.started_at).collect();
    // To the minute, because spreadsheets drop the seconds when they save.
    sqlx::query!(
        r#"select position as "position!", campaign, commit, outcome as "outcome: Outcome"
           from unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::timestamptz[])
                with ordinality as wanted (round, host, scenario, attempt, time, position)
           join imported_results using (round, host, scenario, attempt)
           where (date_trunc('minute', time) = date_trunc('minute', started_at)) is not false
           order by position"#,
        &rounds,
        &hosts,
        &scenarios,
        &attempts,
        &times as &[Option<DateTime<Utc>>],
    )
    .map(|row| Counterpart {
        index: row.position as usize - 1,
        campaign: row.campaign,
        commit: row.commit,
        outcome: row.outcome,
    })
    .fetch_all(db)
    .await
}

pub async fn insert_results(db: &mut Db, file: FileId, rows: &[Numbered<'_>]) -> Result<()> {
    let (rounds, hosts, scenarios, attempts) = cell_columns(rows);
    sqlx::query!(
        "insert into imported_results (file, campaign, round, host, scenario, attempt, commit, outcome, started_at)
         select id, campaign, result.* from imported_files,
                unnest($2::text[], $3::text[], $4::text[], $5::int[], $6::text[], $7::text[], $8::timestamptz[]) result
         where id = $1",
        file.0,
        &rounds,
        &hosts,
        &scenarios,
        &attempts,
        &Vec::from_iter(rows.iter().map(|(row, _)| storable(&row.commit))),
        &Vec::from_iter(rows.iter().map(|(row, _)| row.outcome.as_str())) as &[&str],
        &Vec::from_iter(rows.iter().map(|(row, _)| row.started_at)) as &[Option<DateTime<Utc>>],
    )
    .run(db)
    .await
}

pub struct ImportedResult {
    pub commit: String,
    pub host: String,
    pub scenario: String,
    pub outcome: Outcome,
    pub started_at: Option<DateTime<Utc>>,
    pub ingested_at: DateTime<Utc>,
}

/// By their times, and else in the order of their tables.
pub async fn results_of(db: &mut Db, campaign: &str, round: &str) -> Result<Vec<ImportedResult>> {
    sqlx::query_as!(
        ImportedResult,
        r#"select result.commit, result.host, result.scenario, outcome as "outcome: _",
                  started_at, created_at as ingested_at
           from imported_results result join imported_files on imported_files.id = file
           where result.campaign = $1 and result.round = $2 order by started_at, result.id"#,
        campaign,
        round,
    )
    .fetch_all(db)
    .await
}

pub struct Past {
    /// With its campaign.
    pub round: String,
    pub host: String,
    pub scenario: String,
    pub outcome: Outcome,
}

/// The latest few hundred results of each of these scenarios on each host, oldest first.
pub async fn history(db: &mut Db, scenarios: &[&str]) -> Result<Vec<Past>> {
    sqlx::query_as!(
        Past,
        r#"select campaign || '/' || round as "round!", host, scenario, outcome as "outcome: _" from (
               select *, row_number() over (
                   partition by scenario, host order by started_at desc nulls last, number desc nulls last, id desc
               ) as age
               from imported_results where scenario = any($1)
           ) aged where age <= 500 order by age desc"#,
        scenarios as &[&str],
    )
    .fetch_all(db)
    .await
}

/// The results of a set's cases in these rounds of the campaign, oldest first.
pub async fn of_set(
    db: &mut Db,
    campaign: &str,
    rounds: &[RoundNumber],
    set: &str,
) -> Result<Vec<Past>> {
    sqlx::query_as!(
        Past,
        r#"select campaign || '/' || round as "round!", host, scenario, outcome as "outcome: _"
           from imported_results where campaign = $1 and round = any($2) and starts_with(scenario, $3 || '[')
           order by number, started_at, id"#,
        campaign,
        &Vec::from_iter(rounds.iter().map(ToString::to_string)),
        set,
    )
    .fetch_all(db)
    .await
}

pub struct Pass {
    pub host: String,
    pub scenario: String,
    pub number: i64,
    pub commit: String,
}

/// Each cell's latest pass in the campaign before the round of this number, oldest first.
pub async fn passes_before(db: &mut Db, campaign: &str, number: i64) -> Result<Vec<Pass>> {
    sqlx::query_as!(
        Pass,
        r#"select host, scenario, number as "number!", commit from (
               select distinct on (scenario, host) host, scenario, number, commit from imported_results
               where campaign = $1 and number < $2 and outcome = 'passed'
               order by scenario, host, number desc
           ) latest order by number"#,
        campaign,
        number,
    )
    .fetch_all(db)
    .await
}
