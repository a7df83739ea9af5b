//! Hosts that cannot work for now, and are tried again ever more rarely.

use std::time::Duration;

use muster_protocol::RoundNumber;

use super::{Db, Result, seconds, storable};

/// Notes a failed try, and gives how long the host has been sick since `round` was created.
pub async fn insert(db: &mut Db, host: &str, reason: &str, round: RoundNumber) -> Result<Duration> {
    let sick_for = sqlx::query_scalar!(
        r#"insert into sicknesses (host, reason, retry_at) values ($1, $2, now() + '1 second')
           on conflict (host) do update
           set reason = $2, tried_at = now(),
               retry_at = now() + least(greatest((now() - sicknesses.since) / 4, '1 second'), '1 minute')
           returning extract(epoch from now() - greatest(since, (select created_at from rounds where number = $3)))::float8
                     as "seconds!""#,
        host,
        storable(reason),
        round.0,
    );
    sick_for.fetch_one(db).await.map(seconds)
}

pub async fn delete(db: &mut Db, host: &str) -> Result<()> {
    sqlx::query!("delete from sicknesses where host = $1", host).execute(db).await.map(drop)
}

pub struct Sickness {
    pub host: String,
    pub reason: String,
}

pub async fn all(db: &mut Db) -> Result<Vec<Sickness>> {
    sqlx::query_as!(Sickness, "select host, reason from sicknesses order by since")
        .fetch_all(db)
        .await
}
