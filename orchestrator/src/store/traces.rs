//! Traced rounds: what their spans are built from, and how far their export has come.

use std::time::Duration;

use chrono::{DateTime, Utc};
use muster_protocol::{JobId, Outcome, RoundNumber, evidence::Evidence};
use sqlx::types::Json;
use uuid::Uuid;

use super::{Db, LockSpace, Result, Run, integer, seconds};
use crate::model::grade::Grade;

/// Gives the round a trace, unless it has one. It must not be able to end meanwhile.
pub async fn insert(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!("insert into traces (round) values ($1) on conflict do nothing", round.0)
        .run(db)
        .await
}

/// The traced rounds that have ended, newest first.
pub async fn unsent(db: &mut Db) -> Result<Vec<RoundNumber>> {
    let numbers = sqlx::query_scalar!(
        "select round from traces
         where (select ended_at from rounds where number = round) is not null order by round desc",
    );
    Ok(numbers.fetch_all(db).await?.into_iter().map(RoundNumber).collect())
}

/// A place among a round's spans: after this many of this job's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub job: JobId,
    pub spans: usize,
}

impl Position {
    /// Stands for the round itself, whose span comes before those of its jobs.
    pub const ROUND: JobId = JobId(0);
}

pub struct Unsent {
    pub round: RoundNumber,
    pub id: Uuid,
    pub sent: Position,
    /// Since the round ended.
    pub age: Duration,
}

/// Takes the right to export an ended round, until [`release`] or the connection's end. None if
/// someone else has it, or has done it.
pub async fn claim(db: &mut Db, round: RoundNumber) -> Result<Option<Unsent>> {
    if !LockSpace::Traces.try_lock(db, &round.to_string()).await? {
        return Ok(None);
    }
    sqlx::query!(
        r#"select id, sent_job, sent_spans, extract(epoch from now() - ended_at)::float8 as "age!"
           from traces join rounds on number = round where round = $1"#,
        round.0,
    )
    .map(|row| Unsent {
        round,
        id: row.id,
        sent: Position { job: row.sent_job.into(), spans: row.sent_spans.cast_unsigned() as usize },
        age: seconds(row.age),
    })
    .fetch_optional(db)
    .await
}

/// Gives up whatever the connection has claimed.
pub async fn release(db: &mut Db) -> Result<()> {
    sqlx::query!("select from pg_advisory_unlock_all()").run(db).await
}

pub async fn set_sent(db: &mut Db, round: RoundNumber, sent: Position) -> Result<()> {
    sqlx::query!(
        "update traces set sent_job = $2, sent_spans = $3 where round = $1",
        round.0,
        sent.job.0,
        integer(sent.spans),
    )
    .run(db)
    .await
}

pub async fn delete(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!("delete from traces where round = $1", round.0).run(db).await
}

/// A job that a runner had, and that is over.
pub struct Job {
    pub id: JobId,
    pub host: String,
    pub chain: String,
    pub state: String,
    pub is_rerun: bool,
    /// The scenario that it was last given.
    pub step: Option<String>,
    pub leased_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
}

/// In the order of their ids, starting at `first`.
pub async fn jobs(db: &mut Db, round: RoundNumber, first: JobId) -> Result<Vec<Job>> {
    sqlx::query_as!(
        Job,
        r#"select id, host, chain, state, rerun_for is not null as "is_rerun!", step,
                  leased_at as "leased_at!", ended_at as "ended_at!"
           from jobs where round = $1 and id >= $2 and leased_at is not null order by id"#,
        round.0,
        first.0,
    )
    .fetch_all(db)
    .await
}

pub struct Attempt {
    pub scenario: String,
    /// None if it does not count, or is not graded.
    pub outcome: Option<Outcome>,
    pub grade: Grade,
    pub evidence: Option<Evidence>,
    pub received_at: DateTime<Utc>,
    pub graded_at: Option<DateTime<Utc>>,
}

/// One for each scenario, oldest first. What came after the round's end is left out, so that every
/// export finds the same.
pub async fn attempts(db: &mut Db, job: JobId) -> Result<Vec<Attempt>> {
    sqlx::query!(
        r#"select scenario, case when counted then outcome end as "outcome: Outcome", created_at, graded_at,
                  case when counted then grade end as "grade: Json<Grade>",
                  evidence as "evidence: Json<Evidence>"
           from attempts
           where job = $1
             and (counted or created_at < (select ended_at from rounds where number = round)
                  and not exists (select from attempts other
                                  where (job, scenario, counted) = ($1, attempts.scenario, true)))
           order by id"#,
        job.0,
    )
    .map(|row| Attempt {
        scenario: row.scenario,
        outcome: row.outcome,
        grade: row.grade.map(|grade| grade.0).unwrap_or_default(),
        evidence: row.evidence.map(|evidence| evidence.0),
        received_at: row.created_at,
        graded_at: row.graded_at,
    })
    .fetch_all(db)
    .await
}
