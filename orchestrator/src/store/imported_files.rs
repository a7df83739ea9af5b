//! Ingested files, and where they belong.

use chrono::{DateTime, Utc};
use muster_protocol::{Digest, RoundNumber, blob::Blob, words};

use super::{Db, LockSpace, Result, Run, storable};
use crate::model::place::{Place, SOME_TESTS};

words! {
    #[schemars(rename = "FileKind")]
    Kind {
        Session = "session",
        TestReport = "test_report",
        Table = "table",
    }
}

#[derive(Clone, Copy)]
pub struct FileId(pub(super) i64);

pub struct NewFile<'a> {
    pub digest: Digest,
    /// For a log, that of its first line.
    pub opening: Option<Digest>,
    pub kind: Kind,
    pub path: &'a str,
    /// Whether the same content at the same path is the same file, even if it is placed elsewhere.
    pub is_known_by_path: bool,
    pub cut: bool,
    pub place: &'a Place,
}

/// Until the transaction ends, so that two ingests cannot each find the same content new.
pub async fn lock(db: &mut Db) -> Result<()> {
    LockSpace::Imports.lock(db).await
}

/// Whether the content is stored for this round, host, scenario and folder, in any campaign.
pub async fn has_like(db: &mut Db, file: &NewFile<'_>) -> Result<bool> {
    let Place { round, host, scenario, folder, .. } = file.place;
    sqlx::query_scalar!(
        r#"select exists (
               select from imported_files
               where digest = $1 and (path = $2 and $7 or (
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
        file.is_known_by_path,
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
                 and (path = $3 and $11 or (round, host, scenario, folder) is not distinct from ($6, $8, $9, $10))
               returning id
           ), added as (
               insert into imported_files (digest, kind, path, cut, campaign, round, commit, host, scenario, folder, opening)
               select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $12 where not exists (select from amended)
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
        file.is_known_by_path,
        file.opening.map(String::from),
    );
    id.fetch_one(db).await.map(FileId)
}

/// The latest few other logs that could be this one at another length: those of its campaign that
/// open as it does or have its path, and that stand in its place.
pub async fn logs_like(db: &mut Db, file: &NewFile<'_>) -> Result<Vec<Blob>> {
    let Place { campaign, round, host, scenario, .. } = file.place;
    sqlx::query!(
        r#"select digest as "digest: Digest", size from blobs where pruned_at is null and digest in (
               select digest from imported_files
               where (opening = $2 or path = $3 and kind = 'session') and digest <> $1 and campaign = $5
                 and (path = $3 and $4 or coalesce(round = $6, true) and coalesce(host = $7, true) and coalesce(scenario = $8, true))
               order by path = $3 desc, id desc limit 8)"#,
        file.digest.to_string(),
        file.opening.map(String::from),
        file.path,
        file.is_known_by_path,
        campaign,
        round.as_deref(),
        host.as_deref(),
        scenario.as_deref(),
    )
    .map(|row| Blob { digest: row.digest, size: row.size.unsigned_abs() })
    .fetch_all(db)
    .await
}

/// Puts the file where [`logs_like`] found the `earlier` one, which keeps any other place that it has.
pub async fn replace(db: &mut Db, earlier: Digest, file: &NewFile<'_>) -> Result<()> {
    let Place { campaign, round, host, scenario, .. } = file.place;
    sqlx::query!(
        "update imported_files set digest = $2, opening = $3, path = $4, cut = $5
         where digest = $1 and campaign = $7
           and (path = $4 and $6 or coalesce(round = $8, true) and coalesce(host = $9, true) and coalesce(scenario = $10, true))",
        earlier.to_string(),
        file.digest.to_string(),
        file.opening.map(String::from),
        file.path,
        file.cut,
        file.is_known_by_path,
        campaign,
        round.as_deref(),
        host.as_deref(),
        scenario.as_deref(),
    )
    .run(db)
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
        r#"select digest as "digest: Digest", kind, path, cut, campaign, round, commit, host,
                  scenario, folder, created_at
           from imported_files
           where (digest = $1 or (campaign = $2 and round = $3)) and kind <> 'table' order by id"#,
        digest.map(String::from),
        campaign,
        round,
    )
    .map(|row| ImportedFile {
        digest: row.digest,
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

/// Each as its campaign and its name there: the campaign that was last added to first, and in
/// each the highest number.
pub async fn rounds(db: &mut Db, offset: i64, limit: i64) -> Result<Vec<(String, String)>> {
    sqlx::query!(
        r#"select campaign as "campaign!", round as "round!" from (
               select campaign, round from imported_files where round is not null and kind <> 'table'
               union select campaign, round from imported_results
           ) named join (select campaign, max(id) as latest from imported_files group by campaign) campaigns
               using (campaign)
           order by latest desc, length(round) desc, round desc offset $1 limit $2"#,
        offset,
        limit,
    )
    .map(|row| (row.campaign, row.round))
    .fetch_all(db)
    .await
}

/// The campaign's rounds that have a result of the scenario or set, from the one numbered `from`
/// back. One without a number has no place in that order.
pub async fn rounds_with(
    db: &mut Db,
    campaign: &str,
    scenario: &str,
    from: i64,
    limit: i64,
) -> Result<Vec<RoundNumber>> {
    // With `offset 0`, the pattern is tried on each round and not on each result.
    sqlx::query_scalar!(
        r#"select number as "number!: RoundNumber" from (
               select round from (
                   select round, scenario from imported_results where campaign = $1
                   union all
                   select round, coalesce(scenario, $5) from imported_files where campaign = $1 and kind = 'test_report'
               ) cells where scenario = $2 or starts_with(scenario, $2 || '[') group by round offset 0
           ) named, cast(substring(round from '^(0|[1-9][0-9]{0,17})$') as bigint) as number
           where number <= $3 order by number desc limit $4"#,
        campaign,
        storable(scenario),
        from,
        limit,
        SOME_TESTS,
    )
    .fetch_all(db)
    .await
}

pub struct EarlierRound {
    pub round: String,
    /// None unless all that names one agrees.
    pub commit: Option<String>,
}

/// The campaign's rounds with results that are listed after this one, and so came before it.
pub async fn rounds_before(
    db: &mut Db,
    campaign: &str,
    round: &str,
    limit: i64,
) -> Result<Vec<EarlierRound>> {
    sqlx::query_as!(
        EarlierRound,
        r#"select round as "round!", case when starts_with(max(commit), min(commit)) then max(commit) end as commit from (
               select distinct round, commit from imported_results where campaign = $1
               union all select round, commit from imported_files where campaign = $1 and kind = 'test_report'
               offset 0
           ) named where (length(round), round) < (length($2), $2)
           group by round order by length(round) desc, round desc limit $3"#,
        campaign,
        round,
        limit,
    )
    .fetch_all(db)
    .await
}

pub async fn has_any(db: &mut Db) -> Result<bool> {
    let any = sqlx::query_scalar!(r#"select exists (select from imported_files) as "any!""#);
    any.fetch_one(db).await
}
