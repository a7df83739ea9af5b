//! The open rounds, as the judging loop needs to see them.

use muster_protocol::RoundNumber;

use super::{Db, Result};

#[derive(Clone, PartialEq)]
pub struct OpenRound {
    pub number: RoundNumber,
    /// How many decisions on it have been carried out.
    pub decisions: i32,
    /// The runners from which results are still to come, in it or in a round that serves it.
    pub busy: Vec<String>,
    /// Whether some host of it is not one of those.
    pub has_idle_host: bool,
}

/// Oldest first.
pub async fn open_rounds(db: &mut Db) -> Result<Vec<OpenRound>> {
    sqlx::query_as!(
        OpenRound,
        r#"select number, decisions, busy as "busy!",
                  exists (select from unnest(hosts) as host where split_part(host, '/', 1) <> all(busy)) as "has_idle_host!"
           from rounds cross join lateral (
               select coalesce(array_agg(distinct split_part(host, '/', 1)), '{}') as busy from (
                   select host from unnest(hosts) as planned (host)
                   where exists (select from jobs where (round, jobs.host) = (number, planned.host) and ended_at is null offset 0)
                   union all
                   select host from attempts where round = number and outcome is null and counted
                   union all
                   select unnest(sub_round.hosts) from rounds sub_round
                   where sub_round.serves = rounds.number and sub_round.ended_at is null
               ) at_work
           ) runners
           where ended_at is null order by number"#,
    )
    .fetch_all(db)
    .await
}

/// Counts a decision on the round, and locks that until the transaction ends. False if the round has
/// moved on since it was `seen`, or someone else has its lock.
pub async fn take_decision(db: &mut Db, seen: &OpenRound) -> Result<bool> {
    let taken = sqlx::query!(
        "update rounds set decisions = decisions + 1
         where number = (select number from rounds where number = $1 and decisions = $2 and ended_at is null
                         for no key update skip locked)",
        seen.number.0,
        seen.decisions,
    );
    Ok(taken.execute(db).await?.rows_affected() == 1)
}
