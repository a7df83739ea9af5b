//! Hosts: their tokens, their signs of life, and their faults.

use std::time::Duration;

use muster_protocol::{
    Digest, RoundNumber,
    wire::{Fault, LONG_POLL},
};

use super::{Db, LockSpace, Result, parse_optional, storable};

/// Replaces any earlier token. Only a digest is kept, so a copy of the database admits nobody.
pub async fn set_token(db: &mut Db, host: &str, token: &str) -> Result<()> {
    sqlx::query!(
        "insert into hosts (name, token_digest) values ($1, $2)
         on conflict (name) do update set token_digest = excluded.token_digest",
        host,
        Digest::of(token).to_string(),
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn with_token(db: &mut Db, token: &str) -> Result<Option<String>> {
    sqlx::query_scalar!(
        "select name from hosts where token_digest = $1",
        Digest::of(token).to_string()
    )
    .fetch_optional(db)
    .await
}

/// Notes that the host's runner is there, and locks the host until the transaction ends.
pub async fn touch(db: &mut Db, host: &str) -> Result<()> {
    sqlx::query!(
        "insert into hosts (name, seen_at) values ($1, now())
         on conflict (name) do update set seen_at = now()",
        host,
    )
    .execute(db)
    .await
    .map(drop)
}

/// Takes the right to run a local host's runner, which lasts as long as this connection.
/// Its holder may ask again.
pub async fn try_lock_local(db: &mut Db, host: &str) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select pg_try_advisory_lock($1, hashtext($2)) as "locked!""#,
        LockSpace::LocalHosts as i32,
        host,
    )
    .fetch_one(db)
    .await
}

/// A host that an open round still has work for.
pub struct Awaited {
    pub round: RoundNumber,
    pub host: String,
    /// Since its runner was last heard from, if it ever was.
    pub silent_for: Option<Duration>,
    pub round_age: Duration,
    /// Whether one of its leases in the round has yet to run out.
    pub holds_lease: bool,
}

impl Awaited {
    /// A runner that is there is heard from at least once in each long poll.
    pub const AWAY_AFTER: Duration = LONG_POLL.saturating_mul(2);

    pub fn is_away(&self) -> bool {
        !self.holds_lease && self.silent_for.is_none_or(|silence| silence > Self::AWAY_AFTER)
    }
}

pub async fn awaited(db: &mut Db) -> Result<Vec<Awaited>> {
    let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or_default();
    sqlx::query!(
        r#"select rounds.number, work.host, work.holds_lease as "holds_lease!",
                  extract(epoch from now() - hosts.seen_at)::float8 as silent_for,
                  extract(epoch from now() - rounds.created_at)::float8 as "round_age!"
           from rounds
           cross join lateral (
               select host, coalesce(bool_or(expires_at > now()), false) as holds_lease
               from jobs where round = rounds.number and ended_at is null group by host
           ) work
           left join hosts on hosts.name = work.host
           where rounds.ended_at is null"#,
    )
    .map(|row| Awaited {
        round: row.number.into(),
        host: row.host,
        silent_for: row.silent_for.map(seconds),
        round_age: seconds(row.round_age),
        holds_lease: row.holds_lease,
    })
    .fetch_all(db)
    .await
}

/// The first fault of a host in a round is the one that stands.
pub async fn insert_fault(
    db: &mut Db,
    round: RoundNumber,
    host: &str,
    fault: &Fault,
) -> Result<()> {
    sqlx::query!(
        "insert into faults (round, host, reason, output) values ($1, $2, $3, $4) on conflict do nothing",
        round.0,
        host,
        storable(&fault.reason),
        fault.output.map(String::from),
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn faults(db: &mut Db, round: RoundNumber) -> Result<Vec<(String, Fault)>> {
    sqlx::query!("select host, reason, output from faults where round = $1", round.0)
        .try_map(|row| {
            Ok((row.host, Fault { reason: row.reason, output: parse_optional(row.output)? }))
        })
        .fetch_all(db)
        .await
}
