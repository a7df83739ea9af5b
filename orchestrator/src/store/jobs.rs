//! Jobs, from being queued to their ends.

use std::collections::HashMap;

use muster_protocol::{JobId, RoundNumber, words};
use uuid::Uuid;

use super::{
    Db, Result, Run,
    wakes::{self, Wake},
};
use crate::model::plan::{Plan, Work};

pub const MAX_RESTARTS: i32 = 3;

#[derive(Clone, Debug)]
pub struct Job {
    pub id: JobId,
    pub round: RoundNumber,
    pub host: String,
    /// The host without its variant.
    pub runner: String,
    pub chain: String,
    pub restarts: i32,
    /// The scenarios that a rerun was asked for.
    pub rerun_for: Option<Vec<String>>,
    /// The round whose commit a control deploys.
    pub control_of: Option<i64>,
    pub marker: String,
    pub session: Uuid,
    pub token: Option<Uuid>,
    pub leased: bool,
    pub expired: bool,
    /// Whether the last try of a job on its host failed the health check.
    pub is_host_sick: bool,
    /// The scenario whose evidence is awaited.
    pub step: Option<String>,
    /// That of its round, if it is traced.
    pub trace: Option<Uuid>,
}

macro_rules! select_jobs {
    ($condition:literal, $argument:expr) => {
        sqlx::query_as!(
            Job,
            r#"select id, round, host, runner, chain, restarts, rerun_for, control_of, marker, session, token, step,
                      state = 'leased' as "leased!", coalesce(expires_at < now(), false) as "expired!",
                      exists (select from sicknesses where host = jobs.host) as "is_host_sick!",
                      (select id from traces where round = jobs.round) as trace
               from jobs "# + $condition,
            $argument,
        )
    };
}

impl Job {
    pub fn work(&self) -> Work<'_> {
        Work { chain: &self.chain, host: &self.host }
    }

    /// The round whose commit it works on.
    pub fn source_round(&self) -> RoundNumber {
        self.control_of.map_or(self.round, RoundNumber)
    }
}

words! {
    End {
        Finished = "finished",
        Lost = "lost",
        /// Taken back from a host that is sick or paused.
        Returned = "returned",
        Cancelled = "cancelled",
    }
}

/// Queues a job for each of `work`, in that order.
pub async fn insert<'a>(
    db: &mut Db,
    round: RoundNumber,
    plan: &Plan,
    work: impl Iterator<Item = Work<'a>>,
) -> Result<()> {
    let (hosts, chains, slots, leases): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = work
        .map(|Work { chain, host }| {
            let settings = &plan.hosts[host];
            (host, chain, i64::from(settings.slots.get()), settings.lease.as_secs_f64())
        })
        .collect();
    sqlx::query!(
        "insert into jobs (round, host, chain, slots, lease)
         select $1, host, chain, slots, make_interval(secs => lease)
         from unnest($2::text[], $3::text[], $4::bigint[], $5::float8[]) as work (host, chain, slots, lease)",
        round.0,
        &hosts as &[&str],
        &chains as &[&str],
        &slots,
        &leases,
    )
    .run(db)
    .await
}

/// Queues every chain on every host, as many times as the plan repeats.
pub async fn insert_all(db: &mut Db, round: RoundNumber, plan: &Plan) -> Result<()> {
    insert(db, round, plan, plan.repeated_work()).await?;

    let (hosts, chains, awaited_hosts, awaited_chains): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (plan
        .work())
    .flat_map(|work| plan.awaited_by(work).into_iter().map(move |awaited| (work, awaited)))
    .map(|(work, awaited)| (work.host, work.chain, awaited.host, awaited.chain))
    .collect();
    sqlx::query!(
        "insert into waits (round, host, chain, awaited_host, awaited_chain)
         select $1, * from unnest($2::text[], $3::text[], $4::text[], $5::text[])",
        round.0,
        &hosts as &[&str],
        &chains as &[&str],
        &awaited_hosts as &[&str],
        &awaited_chains as &[&str],
    )
    .run(db)
    .await
}

/// Queues an ended job's chain again, with a marker and a session of its own.
pub async fn restart(db: &mut Db, ended: JobId) -> Result<()> {
    sqlx::query!(
        "insert into jobs (round, host, chain, restarts, slots, lease, rerun_for, control_of, restart_of)
         select round, host, chain, restarts + (state = 'lost')::int, slots, lease, rerun_for, control_of, id
         from jobs where id = $1",
        ended.0,
    )
    .run(db)
    .await
}

/// How many jobs of each chain and host have ended, other than by being taken back.
pub async fn ended_by_chain(
    db: &mut Db,
    round: RoundNumber,
) -> Result<HashMap<(String, String), u32>> {
    let rows = sqlx::query!(
        r#"select chain, host, count(*)::integer as "jobs!" from jobs
           where round = $1 and ended_at is not null and state <> 'returned' group by chain, host"#,
        round.0,
    );
    let rows = rows.map(|row| ((row.chain, row.host), row.jobs.cast_unsigned()));
    Ok(rows.fetch_all(db).await?.into_iter().collect())
}

/// The job as it is now, locked until the transaction ends.
pub async fn lock(db: &mut Db, id: JobId) -> Result<Option<Job>> {
    select_jobs!("where id = $1 for no key update of jobs", id.0).fetch_optional(db).await
}

/// Locks those of the jobs that nobody else has.
pub async fn lock_free(db: &mut Db, ids: &[JobId]) -> Result<Vec<Job>> {
    let ids = Vec::from_iter(ids.iter().map(|id| id.0));
    select_jobs!("where id = any($1) for no key update of jobs skip locked", &ids)
        .fetch_all(db)
        .await
}

pub async fn get(db: &mut Db, id: JobId) -> Result<Option<Job>> {
    select_jobs!("where id = $1", id.0).fetch_optional(db).await
}

/// The last job that the round queued for each host.
pub async fn latest(db: &mut Db, round: RoundNumber) -> Result<HashMap<String, JobId>> {
    let rows = sqlx::query!(
        r#"select host, max(id) as "id!" from jobs where round = $1 group by host"#,
        round.0
    );
    Ok(rows.map(|row| (row.host, JobId(row.id))).fetch_all(db).await?.into_iter().collect())
}

/// Sends `wake` too, since a slot comes free. Gives whether its host has more queued in the round.
pub async fn end(db: &mut Db, id: JobId, end: End, wake: &Wake) -> Result<bool> {
    sqlx::query_scalar!(
        r#"update jobs set state = $2, ended_at = clock_timestamp() from pg_notify($3, $4) where id = $1
           returning exists (
               select from jobs other
               where (other.round, other.host) = (jobs.round, jobs.host) and other.state = 'queued' and other.id <> $1
           ) as "has_queued!""#,
        id.0,
        end.as_str(),
        wakes::CHANNEL,
        wake.payload()?,
    )
    .fetch_one(db)
    .await
}

/// Cancels the round's open jobs, or only one host's in one variant, and gives those that were under way.
pub async fn cancel_open(
    db: &mut Db,
    round: RoundNumber,
    host: Option<&str>,
) -> Result<Vec<JobId>> {
    let ids = sqlx::query_scalar!(
        "with cancelled as (
             update jobs set state = $3, ended_at = now()
             where round = $1 and ended_at is null and host = coalesce($2, host)
             returning id, step
         )
         select id from cancelled where step is not null",
        round.0,
        host,
        End::Cancelled.as_str(),
    );
    Ok(ids.fetch_all(db).await?.into_iter().map(JobId).collect())
}

/// Whether a local runner should stay for the rounds up to `horizon`. Any open one may give it a
/// rerun at any moment, but one with no job on it gives way to a later round. If it did not, two
/// commands could each keep a host that the other's round waits for.
pub async fn is_wanted(db: &mut Db, runner: &str, horizon: RoundNumber) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select coalesce(bool_or(is_ours and has_job) or bool_or(is_ours) and not bool_or(has_job), false) as "wanted!"
           from (
               select coalesce(serves, number) <= $2 as is_ours,
                      exists (select from jobs where round = number and runner = $1 and ended_at is null) as has_job
               from rounds where ended_at is null and $1 = any(local_hosts)
           ) open"#,
        runner,
        horizon.0,
    )
    .fetch_one(db)
    .await
}

pub struct UnderWay {
    pub job: JobId,
    pub round: RoundNumber,
    pub host: String,
    pub scenario: String,
}

pub async fn under_way(db: &mut Db) -> Result<Vec<UnderWay>> {
    sqlx::query_as!(
        UnderWay,
        r#"select id as job, round, host, step as "scenario!" from jobs where state = 'leased' order by id"#,
    )
    .fetch_all(db)
    .await
}
