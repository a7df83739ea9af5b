//! Hosts that cannot work for now, and are tried again ever more rarely.

use std::time::Duration;

use muster_protocol::{Digest, RoundNumber, wire::Fault};

use super::{Db, Result, Run, seconds, storable};

/// Notes a failed try, and gives how long the host has been sick since `round` was created.
pub async fn insert(
    db: &mut Db,
    host: &str,
    fault: &Fault,
    round: RoundNumber,
) -> Result<Duration> {
    let sick_for = sqlx::query_scalar!(
        r#"insert into sicknesses (host, reason, output, retry_at) values ($1, $2, $4, now() + '1 second')
           on conflict (host) do update
           set reason = $2, output = $4, tried_at = now(),
               retry_at = now() + least(greatest((now() - sicknesses.since) / 4, '1 second'), '1 minute')
           returning extract(epoch from now() - greatest(since, (select created_at from rounds where number = $3)))::float8
                     as "seconds!""#,
        host,
        storable(&fault.reason),
        round.0,
        fault.output.map(String::from),
    );
    sick_for.fetch_one(db).await.map(seconds)
}

/// Gives way to a failed try that is being noted, whose transaction may go on to wait for this one's job.
pub async fn delete(db: &mut Db, host: &str) -> Result<()> {
    sqlx::query!(
        "delete from sicknesses
         where host = (select host from sicknesses where host = $1 for update skip locked)",
        host
    )
    .run(db)
    .await
}

pub struct SickHost {
    pub host: String,
    pub fault: Fault,
}

pub async fn all(db: &mut Db) -> Result<Vec<SickHost>> {
    sqlx::query!(
        r#"select host, reason, output as "output: Digest" from sicknesses order by since"#
    )
    .map(|row| {
        let fault = Fault { reason: row.reason, output: row.output };
        SickHost { host: row.host, fault }
    })
    .fetch_all(db)
    .await
}
