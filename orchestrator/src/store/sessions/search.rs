//! Finds sessions by what happened in them.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use muster_protocol::{AttemptId, Digest, RoundNumber};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::store::{Db, Result, storable};

/// What is empty narrows nothing, and the case of letters does not matter.
#[derive(Default)]
pub struct Search<'a> {
    pub campaign: &'a str,
    pub tool: &'a str,
    /// A part of a call's failure, or of a model server's. With a `tool`, of a call to that.
    pub error: &'a str,
    /// The names of one host.
    pub hosts: &'a [&'a str],
    pub stop: &'a str,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SessionSummary")]
pub struct Summary {
    pub id: Digest,
    pub format: String,
    pub turns: i32,
    pub calls: i32,
    pub failed_calls: i32,
    pub damaged_lines: i32,
    /// When it was stored.
    pub created_at: DateTime<Utc>,
    /// The first time that its log gives.
    #[serde(default)]
    pub started_at: Option<DateTime<Utc>>,
    /// The first call that a search by tool or error found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<FoundCall>,
    /// Its place among all sessions.
    #[serde(skip)]
    pub number: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FoundCall {
    pub turn: i32,
    pub call: i32,
    pub tool: String,
    pub reason: Option<String>,
}

/// The number of the newest session, up to `highest`.
pub async fn newest(db: &mut Db, highest: i64) -> Result<Option<i64>> {
    let newest =
        sqlx::query_scalar!("select max(number) from sessions where number <= $1", highest);
    newest.fetch_one(db).await
}

pub async fn number_of(db: &mut Db, id: Digest) -> Result<Option<i64>> {
    let number = sqlx::query_scalar!("select number from sessions where id = $1", id.to_string());
    number.fetch_optional(db).await
}

/// Newest first, among the sessions with these numbers. Each `offset 0` keeps Postgres from reading
/// a whole table once, in place of a lookup for each of them.
pub async fn search(
    db: &mut Db,
    search: &Search<'_>,
    numbers: RangeInclusive<i64>,
    limit: i64,
) -> Result<Vec<Summary>> {
    let Search { campaign, tool, error, hosts, stop } = search;
    sqlx::query!(
        r#"select id as "id: Digest", sessions.number, format, turns, calls, failed_calls, damaged_lines, created_at,
                  started_at, found.turn as "turn?", found.number as "call?", found.tool as "tool?", found.reason
           from sessions left join lateral (
               select turn, number, tool, coalesce(further, reason) as reason from tool_calls left join lateral (
                   select '…' || substr(text, greatest(strpos(lower(text), lower($6)) - 80, 1), 240) as further
                   from long_failures
                   where $6 <> '' and reason like '%…' and strpos(lower(reason), lower($6)) = 0
                     and (session, turn, call) = (id, tool_calls.turn, tool_calls.number)
                     and strpos(lower(text), lower($6)) > 0 offset 0
               ) long on true
               where session = id and ($5 <> '' or $6 <> '') and lower($5) in ('', lower(tool))
                 and ($6 = '' or strpos(lower(reason), lower($6)) > 0 or further is not null)
               order by turn, number limit 1
           ) found on true
           where sessions.number between $3 and $1
             and ($4 = '' or exists (select from imported_files where digest = sessions.id and campaign = $4 offset 0))
             and (found.turn is not null or $5 = '' and ($6 = '' or exists (
                 select from turns where session = id and (strpos(lower(error), lower($6)) > 0 or error like '%…' and exists (
                     select from long_failures where (session, turn, call) = (id, turns.number, 0)
                       and strpos(lower(text), lower($6)) > 0 offset 0)) offset 0)))
             and (cardinality($7::text[]) = 0
                  or exists (select from attempts where session = sessions.id
                             and (lower(host) = any($7) or split_part(lower(host), '/', 1) = any($7)) offset 0)
                  or exists (select from imported_files where digest = sessions.id and lower(host) = any($7) offset 0))
             and ($8 = '' or exists (select from turns where session = id and stop = $8 offset 0))
           order by sessions.number desc limit $2"#,
        numbers.end(),
        limit,
        numbers.start(),
        storable(campaign),
        storable(tool),
        storable(error),
        &Vec::from_iter(hosts.iter().map(|host| storable(&host.to_lowercase()))),
        storable(stop),
    )
    .map(|row| {
        let found = row.turn.zip(row.call).zip(row.tool);
        Summary {
            id: row.id,
            format: row.format,
            turns: row.turns,
            calls: row.calls,
            failed_calls: row.failed_calls,
            damaged_lines: row.damaged_lines,
            created_at: row.created_at,
            started_at: row.started_at,
            found: found.map(|((turn, call), tool)| FoundCall { turn, call, tool, reason: row.reason }),
            number: row.number,
        }
    })
    .fetch_all(db)
    .await
}

pub struct Origin {
    pub attempt: AttemptId,
    pub round: RoundNumber,
    pub scenario: String,
    pub host: String,
}

/// The first attempt that left the session, as its log or as that of a journey.
pub async fn origin(db: &mut Db, id: Digest) -> Result<Option<Origin>> {
    sqlx::query_as!(
        Origin,
        "select id as attempt, round, scenario, host from attempts
         where id = coalesce((select id from attempts where session = $1 order by id limit 1),
                             (select attempt from journeys where session = $1))",
        id.to_string(),
    )
    .fetch_optional(db)
    .await
}
