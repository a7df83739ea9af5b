//! Sessions: what was parsed out of agents' logs.

pub mod index;
mod search;

use muster_protocol::{Digest, RoundNumber};
use muster_transcript::{Call, CallResult, IndexedSession, Stop, Turn};

pub use self::search::{Origin, Search, Summary, newest, number_of, origin, search};
use super::{BATCH_ROWS, Db, Result, Run, integer};

/// Stores a log that Muster wrote itself, with its session.
pub async fn insert_log(db: &mut Db, log: &[u8]) -> Result<Digest> {
    let mut session = muster_transcript::read_indexed(log).map_err(std::io::Error::other)?;
    let id = super::blobs::insert_bytes(db, log).await?;
    insert(db, id, &mut session).await.map(|_| id)
}

/// `log` names the stored log, and so the session. False if it was there already.
pub async fn insert(db: &mut Db, log: Digest, indexed: &mut IndexedSession) -> Result<bool> {
    let (id, session) = (log.to_string(), &indexed.session);
    let calls = || session.turns.iter().flat_map(|turn| &turn.calls);
    let inserted = sqlx::query!(
        "insert into sessions (id, format, turns, calls, failed_calls, damaged_lines, started_at)
         values ($1, $2, $3, $4, $5, $6, $7) on conflict do nothing",
        id,
        session.format.as_str(),
        integer(session.turns.len()),
        integer(calls().count()),
        integer(calls().filter_map(Call::failure).count()),
        integer(session.damaged_lines),
        indexed.started_at,
    );
    if inserted.execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(false);
    }

    let turns: Vec<(i32, &Turn)> = (1..).zip(&session.turns).collect();
    for batch in turns.chunks(BATCH_ROWS) {
        insert_turns(db, &id, batch).await?;
    }
    let calls: Vec<(i32, i32, &Call)> = (turns.iter())
        .flat_map(|&(turn, Turn { calls, .. })| {
            (1..).zip(calls).map(move |(number, call)| (turn, number, call))
        })
        .collect();
    for batch in calls.chunks(BATCH_ROWS) {
        insert_calls(db, &id, batch).await?;
    }
    index::insert_long_failures(db, &id, &mut indexed.long_failures).await.map(|()| true)
}

/// Its log stays until it is pruned.
pub async fn delete_if_unused(db: &mut Db, id: Digest) -> Result<()> {
    sqlx::query!(
        "delete from sessions where id = $1
           and not exists (select from imported_files where digest = $1)
           and not exists (select from attempts where session = $1)
           and not exists (select from journeys where session = $1)",
        id.to_string(),
    )
    .run(db)
    .await
}

async fn insert_turns(db: &mut Db, session: &str, turns: &[(i32, &Turn)]) -> Result<()> {
    let big = |tokens: u64| i64::try_from(tokens).unwrap_or(i64::MAX);
    let stops = || turns.iter().map(|(_, turn)| turn.stop.as_ref());
    let errors = stops().map(|stop| match stop {
        Some(Stop::Error { message }) => Some(&**message),
        _ => None,
    });
    sqlx::query!(
        "insert into turns (session, number, model_rounds, input_tokens, output_tokens, stop, error)
         select $1, * from unnest($2::int[], $3::int[], $4::bigint[], $5::bigint[], $6::text[], $7::text[])",
        session,
        &Vec::from_iter(turns.iter().map(|(number, _)| *number)),
        &Vec::from_iter(turns.iter().map(|(_, turn)| integer(turn.model_rounds))),
        &Vec::from_iter(turns.iter().map(|(_, turn)| big(turn.tokens.input))),
        &Vec::from_iter(turns.iter().map(|(_, turn)| big(turn.tokens.output))),
        &Vec::from_iter(stops().map(|stop| stop.map(Stop::as_str))) as &[Option<&str>],
        &Vec::from_iter(errors) as &[Option<&str>],
    )
    .run(db)
    .await
}

async fn insert_calls(db: &mut Db, session: &str, calls: &[(i32, i32, &Call)]) -> Result<()> {
    let results = || calls.iter().map(|(.., call)| call.result.as_ref());
    sqlx::query!(
        "insert into tool_calls (session, turn, number, tool, wrapped, result, reason)
         select $1, * from unnest($2::int[], $3::int[], $4::text[], $5::bool[], $6::text[], $7::text[])",
        session,
        &Vec::from_iter(calls.iter().map(|(turn, ..)| *turn)),
        &Vec::from_iter(calls.iter().map(|(_, number, _)| *number)),
        &Vec::from_iter(calls.iter().map(|(.., call)| &*call.tool)) as &[&str],
        &Vec::from_iter(calls.iter().map(|(.., call)| call.wrapped)),
        &Vec::from_iter(results().map(|result| result.map(CallResult::as_str))) as &[Option<&str>],
        &Vec::from_iter(results().map(|result| result?.reason())) as &[Option<&str>],
    )
    .run(db)
    .await
}

/// At most two of the ids that start with `prefix`, which is enough to see an ambiguity.
pub async fn starting_with(db: &mut Db, prefix: &str) -> Result<Vec<Digest>> {
    sqlx::query_scalar!(
        r#"select id as "id: Digest" from sessions
           where id >= $1 and id < $1 || 'g' and starts_with(id, $1) limit 2"#,
        prefix,
    )
    .fetch_all(db)
    .await
}

/// Which stored sessions are wanted.
pub enum Selection<'a> {
    Ids(Vec<Digest>),
    Round(RoundNumber),
    Ingested { campaign: &'a str, round: Option<&'a str> },
}

/// Each session once, with where it came from, in the order of that.
pub async fn select(db: &mut Db, selection: &Selection<'_>) -> Result<Vec<(Digest, String)>> {
    let (ids, round, campaign, label) = match *selection {
        Selection::Ids(ref ids) => (ids.iter().map(Digest::to_string).collect(), None, None, None),
        Selection::Round(round) => (Vec::new(), Some(round.0), None, None),
        Selection::Ingested { campaign, round } => (Vec::new(), None, Some(campaign), round),
    };
    sqlx::query!(
        r#"select id as "id!: Digest", min(origin collate "C") as "origin!" from (
               select session as id, format('round-%s/%s/%s', round, host, scenario) as origin
               from attempts where session = any($1) or round = $2
               union all
               select digest, path from imported_files
               where digest = any($1) or campaign = $3 and ($4::text is null or round = $4)
           ) as found
           where id in (select id from sessions) group by id order by 2, 1"#,
        &ids,
        round,
        campaign,
        label,
    )
    .map(|row| (row.id, row.origin))
    .fetch_all(db)
    .await
}
