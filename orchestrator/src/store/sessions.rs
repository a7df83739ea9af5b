//! Sessions: what was parsed out of agents' logs.

use muster_protocol::Digest;
use muster_transcript::Session;

use super::{Db, Result};

/// `log` names the stored log, and so the session. Storing it again changes nothing.
pub async fn insert(db: &mut Db, log: Digest, session: &Session) -> Result<()> {
    let id = log.to_string();
    let count = |number: usize| i32::try_from(number).unwrap_or(i32::MAX);
    let inserted = sqlx::query!(
        "insert into sessions (id, format, turns, damaged_lines) values ($1, $2, $3, $4)
         on conflict do nothing",
        id,
        session.format.as_str(),
        count(session.turns.len()),
        count(session.damaged_lines),
    );
    if inserted.execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(());
    }

    let calls = (1..).zip(&session.turns).flat_map(|(turn_number, turn)| {
        (1..).zip(&turn.calls).map(move |(number, call)| {
            (turn_number, number, call.tool.as_str(), call.wrapped, call.failure())
        })
    });
    let (turns, numbers, tools, wrapped, failures): (Vec<i32>, Vec<i32>, Vec<_>, Vec<_>, Vec<_>) =
        calls.collect();
    sqlx::query!(
        "insert into tool_calls (session, turn, number, tool, wrapped, failure)
         select $1, * from unnest($2::int[], $3::int[], $4::text[], $5::bool[], $6::text[])",
        id,
        &turns,
        &numbers,
        &tools as &[&str],
        &wrapped,
        &failures as &[Option<&str>],
    )
    .execute(db)
    .await
    .map(drop)
}
