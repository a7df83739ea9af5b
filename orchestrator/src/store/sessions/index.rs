//! What a search needs of a session beyond its excerpts.

use muster_protocol::Digest;
use muster_transcript::{IndexedSession, LongFailures};

use crate::store::{Db, Result, Run, integer};

pub(super) async fn insert_long_failures(
    db: &mut Db,
    session: &str,
    failures: &mut LongFailures,
) -> Result<()> {
    while let Some(batch) = failures.take_batch()? {
        sqlx::query!(
            "insert into long_failures (session, turn, call, text)
             select $1, * from unnest($2::int[], $3::int[], $4::text[]) on conflict do nothing",
            session,
            &Vec::from_iter(batch.iter().map(|it| integer(it.turn + 1))),
            &Vec::from_iter(batch.iter().map(|it| it.call.map_or(0, |call| integer(call + 1)))),
            &Vec::from_iter(batch.iter().map(|it| &*it.text)) as &[&str],
        )
        .run(db)
        .await?;
    }
    Ok(())
}

/// The newest of the sessions that were stored before there was such an index.
pub async fn next_missing(db: &mut Db) -> Result<Option<Digest>> {
    sqlx::query_scalar!(r#"select id as "id: Digest" from sessions where not is_indexed order by number desc limit 1"#)
        .fetch_optional(db)
        .await
}

/// With no `indexed`, its log cannot be read any more, and is not tried again.
pub async fn add(db: &mut Db, session: Digest, mut indexed: Option<IndexedSession>) -> Result<()> {
    let id = session.to_string();
    if let Some(indexed) = &mut indexed {
        insert_long_failures(db, &id, &mut indexed.long_failures).await?;
    }
    let started_at = indexed.and_then(|indexed| indexed.started_at);
    sqlx::query!(
        "update sessions set is_indexed = true, started_at = $2 where id = $1",
        id,
        started_at
    )
    .run(db)
    .await
}
