//! What GitHub has yet to be told, and until when it wants to hear nothing.

use std::time::Duration;

use muster_protocol::Commit;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use uuid::Uuid;

use super::{Db, Result, Run, jsonb};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Write {
    Status {
        commit: Commit,
        status: Status,
    },
    /// What the pull request's one comment is to say.
    Report {
        body: String,
    },
    /// A comment of its own.
    Reply {
        body: String,
    },
}

/// As GitHub has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub state: String,
    pub context: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

pub struct Entry {
    id: i64,
    pub pull_request: i64,
    pub write: Write,
    pub marker: Uuid,
    /// Whether it has been sent before, with no answer that says it arrived.
    pub may_have_arrived: bool,
    /// A week has passed, and with it the point of telling.
    pub is_stale: bool,
}

/// A report takes the place of one that is still waiting, and keeps that one's marker.
pub async fn insert(db: &mut Db, pull_request: i64, write: &Write) -> Result<()> {
    let target = match write {
        Write::Status { commit, .. } => commit.to_string(),
        Write::Report { .. } => format!("report {pull_request}"),
        Write::Reply { .. } => format!("reply {pull_request}"),
    };
    sqlx::query!(
        "with replaced as (update outbox set write = $3, created_at = now() where target = $2 and $4 returning id)
         insert into outbox (pull_request, target, write) select $1, $2, $3 where not exists (select from replaced)",
        pull_request,
        target,
        jsonb(write)?,
        matches!(write, Write::Report { .. }),
    )
    .run(db)
    .await
}

/// The next that is due. It is put off before it is tried, so a crash counts as a try that failed.
pub async fn take(db: &mut Db) -> Result<Option<Entry>> {
    sqlx::query!(
        r#"update outbox
           set tries = tries + 1, due_at = now() + least(make_interval(secs => 2 ^ least(tries, 10)), '15 minutes')
           where id = (
               select id from outbox next
               where due_at <= now() and not exists (select from outbox where target = next.target and id < next.id)
               order by id limit 1)
           returning id, pull_request, write as "write: Json<Write>", marker, tries,
                     created_at < now() - interval '7 days' as "is_stale!""#,
    )
    .map(|row| Entry {
        id: row.id,
        pull_request: row.pull_request,
        write: row.write.0,
        marker: row.marker,
        may_have_arrived: row.tries > 1,
        is_stale: row.is_stale,
    })
    .fetch_optional(db)
    .await
}

/// Unless a later report has taken its place meanwhile.
pub async fn delete(db: &mut Db, entry: &Entry) -> Result<()> {
    sqlx::query!("delete from outbox where id = $1 and write = $2", entry.id, jsonb(&entry.write)?)
        .run(db)
        .await
}

pub async fn pause(db: &mut Db, length: Duration) -> Result<()> {
    sqlx::query!(
        "insert into github_pauses (until) values (now() + make_interval(secs => $1))
         on conflict (only_row) do update set until = excluded.until",
        length.as_secs_f64(),
    )
    .run(db)
    .await
}

pub async fn is_paused(db: &mut Db) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select exists (select from github_pauses where until > now()) as "is_paused!""#
    )
    .fetch_one(db)
    .await
}
