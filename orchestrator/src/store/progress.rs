//! How far jobs and rounds have come.

use muster_protocol::{AttemptId, JobId, Outcome, RoundNumber, words};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Db, Result};

/// A round's jobs. Reruns add to them as it goes, and one that is started again counts once.
#[derive(Serialize, JsonSchema)]
pub struct Progress {
    pub ended: i64,
    pub total: i64,
}

pub async fn of_round(db: &mut Db, round: RoundNumber) -> Result<Progress> {
    sqlx::query_as!(
        Progress,
        r#"select count(ended_at) - count(restart_of) as "ended!", count(*) - count(restart_of) as "total!"
           from jobs where round = $1"#,
        round.0,
    )
    .fetch_one(db)
    .await
}

words! {
    JobState {
        Queued = "queued",
        Running = "running",
        Finished = "finished",
        /// Its runner stopped, or fell silent.
        Lost = "lost",
        /// Taken back from a host that was paused or sick.
        Stopped = "stopped",
        Cancelled = "cancelled",
    }
}

/// One run of one chain on one host.
#[derive(Serialize, JsonSchema)]
pub struct JobProgress {
    pub job: JobId,
    pub round: RoundNumber,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    /// The scenario that it is running now.
    pub scenario: Option<String>,
    pub ended: bool,
    pub state: JobState,
    /// The job that has taken its place, if it was lost or taken back.
    pub restarted_as: Option<JobId>,
    pub attempts: Vec<Taken>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JobAttempt")]
pub struct Taken {
    pub id: AttemptId,
    pub scenario: String,
    pub outcome: Option<Outcome>,
}

pub async fn of_job(db: &mut Db, job: JobId) -> Result<Option<JobProgress>> {
    let row = sqlx::query!(
        r#"select round, host, case when state = 'leased' then step end as step, ended_at is not null as "ended!",
                  case state when 'leased' then 'running' when 'returned' then 'stopped' else state end as "state!",
                  (select id from jobs later where (round, host, chain, restart_of) = (job.round, job.host, job.chain, $1))
                      as restarted_as
           from jobs job where id = $1"#,
        job.0,
    );
    let Some(row) = row.fetch_optional(&mut *db).await? else { return Ok(None) };
    let attempts = sqlx::query_as!(
        Taken,
        r#"select id, scenario, outcome as "outcome: _" from attempts where job = $1 order by id"#,
        job.0
    );
    Ok(Some(JobProgress {
        job,
        round: row.round.into(),
        host: row.host,
        scenario: row.step,
        ended: row.ended,
        state: row.state.parse().map_err(|error| super::Error::Decode(Box::new(error)))?,
        restarted_as: row.restarted_as.map(JobId),
        attempts: attempts.fetch_all(db).await?,
    }))
}
