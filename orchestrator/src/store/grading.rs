//! The attempts that are still to be graded, and the leases on them.

use std::time::Duration;

use muster_protocol::{AttemptId, JobId, evidence::Evidence};
use sqlx::types::Json;

use super::{Db, Result, Run, jsonb};
use crate::model::grade::{Graded, GradingKind};

/// How long an attempt waits for a coordinator that has frozen or died while grading it.
pub const LEASE: Duration = Duration::from_secs(10);

pub struct Leased {
    pub id: AttemptId,
    pub kind: GradingKind,
    /// This one included.
    pub tries: i32,
    pub job: JobId,
    pub scenario: String,
    pub counted: bool,
    pub evidence: Evidence,
}

/// Takes the oldest attempt of these kinds that nobody is grading. The try is counted now, so that
/// an attempt which kills its coordinator runs out of them too. A lease that a crash of the
/// database loses is no loss, so this does not wait for the disk.
pub async fn lease(db: &mut Db, kinds: &[GradingKind]) -> Result<Option<Leased>> {
    let names = Vec::from_iter(kinds.iter().map(|kind| kind.as_str()));
    sqlx::query!(
        r#"update attempts
           set grading_tries = grading_tries + 1, grading_until = now() + make_interval(secs => $2)
           from set_config('synchronous_commit', 'off', true)
           where id = (
               select id from attempts
               where outcome is null and grading_kind = any($1) and coalesce(grading_until < now(), true)
               order by is_regrade, id limit 1 for no key update skip locked)
           returning id, array_position($1, grading_kind) as "position!", grading_tries, job, scenario, counted,
                     evidence as "evidence!: Json<Evidence>""#,
        &names as &[&str],
        LEASE.as_secs_f64(),
    )
    .map(|row| Leased {
        id: row.id.into(),
        kind: kinds[row.position as usize - 1],
        tries: row.grading_tries,
        job: row.job.into(),
        scenario: row.scenario,
        counted: row.counted,
        evidence: row.evidence.0,
    })
    .fetch_optional(db)
    .await
}

/// Has the lease end after `time` from now, unless another has replaced it.
pub async fn extend(db: &mut Db, lease: &Leased, time: Duration) -> Result<()> {
    sqlx::query!(
        "update attempts set grading_until = now() + make_interval(secs => $3)
         where id = $1 and grading_tries = $2 and outcome is null",
        lease.id.0,
        lease.tries,
        time.as_secs_f64(),
    )
    .run(db)
    .await
}

/// Ends the lease, and does not count its try.
pub async fn give_back(db: &mut Db, lease: &Leased) -> Result<()> {
    sqlx::query!(
        "update attempts set grading_tries = grading_tries - 1, grading_until = null
         where id = $1 and grading_tries = $2 and outcome is null",
        lease.id.0,
        lease.tries,
    )
    .run(db)
    .await
}

/// False if it has one already. A grade is a function of the evidence, so the first to come stands,
/// whoever holds the lease by then.
pub async fn set_grade(db: &mut Db, id: AttemptId, graded: &Graded) -> Result<bool> {
    let set = sqlx::query!(
        "update attempts set outcome = $2, grade = $3, graded_at = clock_timestamp()
         where id = $1 and outcome is null",
        id.0,
        graded.outcome.as_str(),
        jsonb(&graded.grade)?,
    );
    Ok(set.execute(db).await?.rows_affected() == 1)
}
