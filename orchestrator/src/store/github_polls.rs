//! Whether Muster is in touch with GitHub.

use chrono::{DateTime, Utc};

use super::{Db, Result, Run, storable};

pub struct Contact {
    /// When a poll last succeeded.
    pub answered_at: Option<DateTime<Utc>>,
    /// Why the latest did not.
    pub trouble: Option<String>,
    pub paused_until: Option<DateTime<Utc>>,
    /// The statuses and comments that it has taken more than one try to send, so far.
    pub overdue_writes: i64,
}

pub async fn note(db: &mut Db, trouble: Option<&str>) -> Result<()> {
    sqlx::query!(
        "insert into github_polls as old (answered_at, trouble) values (case when $1::text is null then now() end, $1)
         on conflict (only_row) do update set answered_at = coalesce(excluded.answered_at, old.answered_at), trouble = $1",
        trouble.map(storable),
    )
    .run(db)
    .await
}

pub async fn contact(db: &mut Db) -> Result<Contact> {
    sqlx::query_as!(
        Contact,
        r#"select (select answered_at from github_polls), (select trouble from github_polls),
                  (select until from github_pauses where until > now()) as paused_until,
                  (select count(*) from outbox where tries > 1) as "overdue_writes!""#,
    )
    .fetch_one(db)
    .await
}
