//! What `muster ingest` has stored: files with their places, and the rows of result tables.

use chrono::{DateTime, Utc};
use muster_protocol::{Digest, Outcome};
use muster_transcript::table::Row;
use serde::Serialize;

use super::{Db, LockSpace, Result, parse, storable};
use crate::ingest::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Session,
    TestReport,
    Table,
}

impl Kind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::TestReport => "test_report",
            Self::Table => "table",
        }
    }
}

#[derive(Clone, Copy)]
pub struct FileId(i64);

pub struct NewFile<'a> {
    pub digest: Digest,
    pub kind: Kind,
    pub path: &'a str,
    pub cut: bool,
    pub place: &'a Place,
}

/// Until the transaction ends, so that two ingests cannot each find the same content new.
pub async fn lock(db: &mut Db) -> Result<()> {
    sqlx::query!("select from pg_advisory_xact_lock($1, 0)", LockSpace::Imports as i32)
        .execute(db)
        .await
        .map(drop)
}

/// Whether the content is stored for this round, host, scenario and folder, in any campaign.
pub async fn has_like(db: &mut Db, file: &NewFile<'_>) -> Result<bool> {
    let Place { round, host, scenario, folder, .. } = file.place;
    sqlx::query_scalar!(
        r#"select exists (
               select from imported_files
               where digest = $1 and (path = $2 or (
                   ($3::text is null or round = $3 and folder = $6)
                   and ($4::text is null or host = $4)
                   and ($5::text is null or scenario = $5)))
           ) as "has!""#,
        file.digest.to_string(),
        file.path,
        round.as_deref(),
        host.as_deref(),
        scenario.as_deref(),
        folder,
    )
    .fetch_one(db)
    .await
}

/// Records where the file belongs. For the same file, or the same content in the same place, that
/// amends the earlier record.
pub async fn place_file(db: &mut Db, file: &NewFile<'_>) -> Result<FileId> {
    let Place { campaign, round, commit, host, scenario, folder } = file.place;
    let id = sqlx::query_scalar!(
        r#"with amended as (
               update imported_files
               set round = coalesce($6, round), commit = coalesce($7, commit), host = coalesce($8, host),
                   scenario = coalesce($9, scenario)
               where digest = $1 and campaign = $5
                 and (path = $3 or (round, host, scenario, folder) is not distinct from ($6, $8, $9, $10))
               returning id
           ), added as (
               insert into imported_files (digest, kind, path, cut, campaign, round, commit, host, scenario, folder)
               select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10 where not exists (select from amended)
               returning id
           )
           select id as "id!" from amended union all select id from added limit 1"#,
        file.digest.to_string(),
        file.kind.as_str(),
        file.path,
        file.cut,
        campaign,
        round.as_deref(),
        commit.as_deref(),
        host.as_deref(),
        scenario.as_deref(),
        folder,
    );
    id.fetch_one(db).await.map(FileId)
}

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
        r#"select position as "position!", campaign, commit, outcome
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
    .try_map(|row| {
        let index = row.position as usize - 1;
        Ok(Counterpart {
            index,
            campaign: row.campaign,
            commit: row.commit,
            outcome: parse(&row.outcome)?,
        })
    })
    .fetch_all(db)
    .await
}

pub async fn insert_results(db: &mut Db, file: FileId, rows: &[Numbered<'_>]) -> Result<()> {
    let (rounds, hosts, scenarios, attempts) = cell_columns(rows);
    let (commits, outcomes, times): (Vec<_>, Vec<_>, Vec<_>) = rows
        .iter()
        .map(|(row, _)| (storable(&row.commit), row.outcome.as_str(), row.started_at))
        .collect();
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
        &commits,
        &outcomes as &[&str],
        &times as &[Option<DateTime<Utc>>],
    )
    .execute(db)
    .await
    .map(drop)
}

pub struct ImportedResult {
    pub commit: String,
    pub host: String,
    pub scenario: String,
    pub outcome: Outcome,
    pub started_at: DateTime<Utc>,
}

/// By their times, and else in the order of their tables. A row with no time of its own has that of its ingest.
pub async fn results_of(db: &mut Db, campaign: &str, round: &str) -> Result<Vec<ImportedResult>> {
    sqlx::query!(
        r#"select result.commit, result.host, result.scenario, outcome,
                  coalesce(started_at, created_at) as "started_at!"
           from imported_results result join imported_files on imported_files.id = file
           where result.campaign = $1 and result.round = $2 order by started_at, result.id"#,
        campaign,
        round,
    )
    .try_map(|row| {
        Ok(ImportedResult {
            commit: row.commit,
            host: row.host,
            scenario: row.scenario,
            outcome: parse(&row.outcome)?,
            started_at: row.started_at,
        })
    })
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
    sqlx::query!(
        r#"select campaign || '/' || round as "round!", host, scenario, outcome from (
               select *, row_number() over (
                   partition by scenario, host order by started_at desc nulls last, number desc nulls last, id desc
               ) as age
               from imported_results where scenario = any($1)
           ) aged where age <= 500 order by age desc"#,
        scenarios as &[&str],
    )
    .try_map(|row| Ok(Past { round: row.round, host: row.host, scenario: row.scenario, outcome: parse(&row.outcome)? }))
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

pub struct ImportedFile {
    pub digest: Digest,
    pub is_session: bool,
    pub path: String,
    pub cut: bool,
    pub place: Place,
    pub created_at: DateTime<Utc>,
}

/// The logs and test reports that have this digest or belong to this round.
async fn files(
    db: &mut Db,
    digest: Option<Digest>,
    round: Option<(&str, &str)>,
) -> Result<Vec<ImportedFile>> {
    let (campaign, round) = round.unzip();
    sqlx::query!(
        "select digest, kind, path, cut, campaign, round, commit, host, scenario, folder, created_at
         from imported_files
         where (digest = $1 or (campaign = $2 and round = $3)) and kind <> 'table' order by id",
        digest.map(String::from),
        campaign,
        round,
    )
    .try_map(|row| {
        Ok(ImportedFile {
            digest: parse(&row.digest)?,
            is_session: row.kind == Kind::Session.as_str(),
            path: row.path,
            cut: row.cut,
            place: Place {
                campaign: row.campaign,
                round: row.round,
                commit: row.commit,
                host: row.host,
                scenario: row.scenario,
                folder: row.folder,
            },
            created_at: row.created_at,
        })
    })
    .fetch_all(db)
    .await
}

pub async fn files_of_round(db: &mut Db, campaign: &str, round: &str) -> Result<Vec<ImportedFile>> {
    files(db, None, Some((campaign, round))).await
}

pub async fn files_with(db: &mut Db, digest: Digest) -> Result<Vec<ImportedFile>> {
    files(db, Some(digest), None).await
}

pub async fn campaigns(db: &mut Db) -> Result<Vec<String>> {
    sqlx::query_scalar!("select distinct campaign from imported_files order by campaign")
        .fetch_all(db)
        .await
}
