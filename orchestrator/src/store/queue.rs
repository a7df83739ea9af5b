//! Which job a runner gets next.

use std::time::Duration;

use chrono::{DateTime, Utc};
use muster_protocol::{JobId, RoundNumber, Trigger, wire::Claim};
use uuid::Uuid;

use super::{Db, Result};
use crate::model::purpose::Purpose;

/// The head start of a round on the commit that a host already has. It exceeds every handicap, so
/// that a host keeps its commit, and it is finite, so that a stream of such rounds starves nobody.
const DEPLOYED_BONUS: Duration = Duration::from_hours(3);

/// How long a host that has just finished waits for its reruns, while its round has a sub-round open.
/// It is finite, since that sub-round may be waiting for a round that needs this host.
const TIME_TO_JUDGE: Duration = Duration::from_secs(10);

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
        // Someone is watching it, and it is brief.
        (Purpose::Try, _) => 0,
        (_, Trigger::Schedule) => 60,
        (_, Trigger::Manual) => 15,
        (_, Trigger::PullRequest) => 0,
    })
}

pub struct Pick {
    pub runner: String,
    pub job: JobId,
    pub round: RoundNumber,
    /// Whether the round is still marked as queued.
    pub starts_round: bool,
    pub round_created: DateTime<Utc>,
    pub oldest_open_round: Option<i64>,
}

/// For each runner, the jobs that its claim already won, or else its next ones. Their hosts must be
/// locked, and none may come twice.
///
/// - A host has jobs of one commit and variant at a time, and no more than its slots.
/// - It does not leave its commit while a round that started earlier has a failure there, which
///   that round may want to run again. The order of starts keeps two rounds from holding each other,
///   and one that waits for a sub-round holds only the hosts that it has yet to judge.
/// - One chain runs once at a time, and after all that it waits for.
/// - A sick host gets a job when its next try is due, or for a round that is newer than its last.
///
/// Rounds after `horizon` are left alone. Each `offset 0` keeps a lookup from being turned into a
/// join, whose cost would grow with the round or the history.
pub async fn next_for(
    db: &mut Db,
    claims: &[(&Runner, &Claim)],
    horizon: RoundNumber,
) -> Result<Vec<Pick>> {
    let (names, ids, limits): (Vec<&str>, Vec<Uuid>, Vec<i64>) = (claims.iter())
        .map(|(runner, Claim { id, up_to, .. })| {
            (&*runner.host, *id, up_to.map_or(1, i64::from).max(1))
        })
        .collect();
    let local = claims.iter().filter(|(runner, _)| runner.is_local);
    let local = Vec::from_iter(local.map(|(runner, _)| &*runner.host));
    sqlx::query_as!(
        Pick,
        r#"with won as (
               select won.* from unnest($1::text[], $2::uuid[]) as asked (name, claim)
               cross join lateral (
                   select runner, id, round from jobs
                   where runner = name and state = 'leased' and claim = asked.claim offset 0
               ) won
           ), oldest as (
               select min(number) as oldest_open_round from rounds where ended_at is null
           )
           select runner as "runner!", id as "job!", round as "round!",
                  (select state = 'queued' from rounds where number = won.round) as "starts_round!",
                  (select created_at from rounds where number = won.round) as "round_created!",
                  (select * from oldest) as oldest_open_round
           from won
           union all
           select name, unnest(ids), number, starts_round, created_at, (select * from oldest) from
           (select distinct on (host.name) host.name, rounds.number, rounds.state = 'queued' as starts_round,
                   rounds.created_at,
                   next.ids[:least(next.slots - host.jobs, cardinality(next.ids))] as ids
            from rounds
            cross join lateral (
                select * from unnest(rounds.hosts) with ordinality as planned (host, position)
                where split_part(host, '/', 1) = any($1) offset 0
            ) planned
            cross join lateral (
                select name, commit, hosts.variant, count(jobs.id) as jobs,
                       coalesce(array_agg(chain) filter (where round = rounds.number), '{}') as chains
                from hosts left join jobs on runner = name and state = 'leased'
                where name = split_part(planned.host, '/', 1) and paused_at is null group by name
            ) host
            cross join lateral (
                select array_agg(id order by id) as ids, min(slots) as slots, min(variant) as variant
                from (
                    select distinct on (chain) * from (
                        select id, chain, slots, variant from jobs
                        where round = rounds.number and jobs.host = planned.host and state = 'queued'
                          and chain <> all(host.chains)
                          and not exists (
                              select from waits
                              where (waits.round, waits.host, waits.chain) = (jobs.round, jobs.host, jobs.chain)
                                and exists (
                                    select from jobs awaited
                                    where (awaited.round, awaited.host, awaited.chain) = (waits.round, awaited_host, awaited_chain)
                                      and awaited.ended_at is null offset 0)
                              offset 0)
                        order by id limit ($7::bigint[])[array_position($1, host.name)]
                        for no key update skip locked
                    ) oldest order by chain, id
                ) one_of_each_chain
            ) next
            where rounds.ended_at is null and coalesce(rounds.serves, rounds.number) <= $3
              and host.name not in (select runner from won)
              and (host.name = any($5)) = (host.name = any(rounds.local_hosts))
              and next.slots > host.jobs
              and (next.variant = host.variant or host.jobs = 0)
              and (rounds.commit = host.commit or host.jobs = 0 and not exists (
                  select from rounds held
                  where held.ended_at is null and coalesce(held.serves, held.number) <= $3
                    and held.commit = host.commit and held.started_at < coalesce(rounds.started_at, 'infinity')
                    and not exists (
                        select from rounds sub_round
                        where sub_round.serves = held.number and sub_round.ended_at is null and not exists (
                            select from jobs
                            where round = held.number and runner = host.name
                              and coalesce(ended_at, now()) > greatest(sub_round.created_at, now() - make_interval(secs => $6))
                              -- Any later, it is from a clock that was ahead.
                              and coalesce(ended_at, now()) < now() + make_interval(secs => $6)
                            offset 0))
                    and exists (
                        select from attempts
                        where round = held.number and outcome = 'failed'
                          and split_part(attempts.host, '/', 1) = host.name offset 0)))
              and not exists (
                  select from sicknesses
                  where sicknesses.host = planned.host and retry_at > now() and tried_at > rounds.created_at)
            order by host.name,
                     rounds.due_at - case when rounds.commit = host.commit then make_interval(secs => $4) else '0' end,
                     rounds.number, next.variant is distinct from host.variant, planned.position) best"#,
        &names as &[&str],
        &ids,
        horizon.0,
        DEPLOYED_BONUS.as_secs_f64(),
        &local as &[&str],
        TIME_TO_JUDGE.as_secs_f64(),
        &limits,
    )
    .fetch_all(db)
    .await
}
