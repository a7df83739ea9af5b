//! Which job a runner gets next.

use std::time::Duration;

use muster_protocol::{JobId, RoundNumber, Trigger};
use uuid::Uuid;

use super::{Db, Result, rounds::Purpose};

/// The head start of a round on the commit that a host already has. It exceeds every handicap, so
/// that a host keeps its commit, and it is finite, so that a stream of such rounds starves nobody.
const DEPLOYED_BONUS: Duration = Duration::from_hours(3);

/// Who claims. A host may be local in one round and not in the next, if the config changes.
#[derive(Clone, Debug)]
pub struct Runner {
    pub host: String,
    pub is_local: bool,
}

/// A round queues as if it had been created this much later. So none is passed by one that comes
/// more than two hours after it, however urgent.
pub(super) fn handicap(purpose: Purpose, trigger: Trigger) -> Duration {
    Duration::from_mins(match (purpose, trigger) {
        (Purpose::Bisection, _) => 120,
        (_, Trigger::Schedule) => 60,
        (_, Trigger::Manual) => 15,
        (_, Trigger::PullRequest) => 0,
    })
}

/// The job that this claim already won, or else the runner's next. Its host must be locked.
///
/// - A host has jobs of one commit and variant at a time, and no more than its slots.
/// - It does not leave its commit while a round that started earlier has a failure there, which
///   that round may want to run again. The order of starts keeps two rounds from holding each other,
///   and one that waits for another round holds nothing.
/// - One chain runs once at a time, and after all that it waits for.
/// - A sick host gets a job when its next try is due, or for a round that is newer than its last.
///
/// Rounds after `horizon` are left alone.
pub async fn next_for(
    db: &mut Db,
    runner: &Runner,
    claim: Uuid,
    horizon: RoundNumber,
) -> Result<Option<JobId>> {
    let id = sqlx::query_scalar!(
        "with busy as (select id, claim, round, chain from jobs where runner = $1 and state = 'leased')
         select coalesce(
             (select id from busy where claim = $2 limit 1),
             (select next.id
              from hosts
              join rounds on rounds.ended_at is null and coalesce(rounds.serves, rounds.number) <= $3
                         and (rounds.commit = hosts.commit or not exists (select from busy) and not exists (
                             select from rounds held join attempts on attempts.round = held.number
                             where held.ended_at is null and coalesce(held.serves, held.number) <= $3
                               and not exists (
                                   select from rounds errand where errand.serves = held.number and errand.ended_at is null)
                               and held.started_at < coalesce(rounds.started_at, 'infinity')
                               and held.commit = hosts.commit and outcome = 'failed'
                               and split_part(attempts.host, '/', 1) = $1))
              cross join unnest(rounds.hosts) with ordinality as planned (host, position)
              cross join lateral (
                  select id, slots, variant from jobs
                  where round = rounds.number and host = planned.host and state = 'queued'
                    and (round, chain) not in (select round, chain from busy)
                    and not exists (
                        select from waits
                        join jobs awaited on awaited.round = waits.round and awaited.ended_at is null
                         and awaited.host = waits.awaited_host and awaited.chain = waits.awaited_chain
                        where (waits.round, waits.host, waits.chain) = (jobs.round, jobs.host, jobs.chain))
                  order by id limit 1
                  for no key update skip locked
              ) next
              where hosts.name = $1 and hosts.paused_at is null
                and split_part(planned.host, '/', 1) = $1 and $5 = ($1 = any(rounds.local_hosts))
                and next.slots > (select count(*) from busy)
                and (next.variant = hosts.variant or not exists (select from busy))
                and not exists (
                    select from sicknesses
                    where host = planned.host and retry_at > now() and tried_at > rounds.created_at)
              order by rounds.due_at - case when rounds.commit = hosts.commit
                                            then make_interval(secs => $4) else '0' end,
                       rounds.number, next.variant is distinct from hosts.variant, planned.position
              limit 1))",
        runner.host,
        claim,
        horizon.0,
        DEPLOYED_BONUS.as_secs_f64(),
        runner.is_local,
    );
    Ok(id.fetch_one(db).await?.map(JobId))
}
