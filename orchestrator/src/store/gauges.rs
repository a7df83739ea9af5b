//! What `/metrics` counts. Each query reads only what is open or latest, whatever the history.

use chrono::{DateTime, Utc};
use muster_protocol::{RoundNumber, Verdict};

use super::{Db, Result};

/// A host's jobs that are queued, or those that are running.
pub struct OpenJobs {
    pub runner: String,
    pub are_running: bool,
    pub count: i64,
    /// How long the oldest has been in that state.
    pub oldest_seconds: f64,
}

pub async fn open_jobs(db: &mut Db) -> Result<Vec<OpenJobs>> {
    sqlx::query_as!(
        OpenJobs,
        r#"select runner, state = 'leased' as "are_running!", count(*) as "count!",
                  extract(epoch from now() - min(coalesce(leased_at, queued_at)))::float8 as "oldest_seconds!"
           from jobs where ended_at is null group by runner, state"#,
    )
    .fetch_all(db)
    .await
}

pub struct Backlog {
    pub queued_rounds: i64,
    pub running_rounds: i64,
    pub ungraded_attempts: i64,
    pub stuck_schedules: i64,
    pub unsent_notices: i64,
    pub unsent_traces: i64,
}

/// `schedules` are the keys of those that the config has.
pub async fn backlog(db: &mut Db, schedules: &[String]) -> Result<Backlog> {
    sqlx::query_as!(
        Backlog,
        r#"select count(*) filter (where state = 'queued') as "queued_rounds!",
                  count(*) filter (where state = 'running') as "running_rounds!",
                  (select count(*) from attempts where outcome is null) as "ungraded_attempts!",
                  (select count(*) from schedules where key = any($1) and trouble is not null) as "stuck_schedules!",
                  (select count(*) from notices) as "unsent_notices!",
                  (select count(*) from traces
                   where (select ended_at from rounds where number = round) is not null) as "unsent_traces!"
           from rounds where ended_at is null"#,
        schedules,
    )
    .fetch_one(db)
    .await
}

/// A suite's latest whole round at the tip of the branch.
pub struct LatestRound {
    pub suite: String,
    pub round: RoundNumber,
    pub verdict: Verdict,
    pub created_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
    /// One for each finding.
    pub classes: Vec<String>,
}

/// The empty name stands for the rounds of every scenario.
pub async fn latest_rounds(db: &mut Db, suites: &[&str]) -> Result<Vec<LatestRound>> {
    sqlx::query_as!(
        LatestRound,
        r#"select wanted as "suite!", number as round, verdict as "verdict!: _", created_at, ended_at as "ended_at!",
                  array(select finding ->> 'class' from findings where round = number) as "classes!"
           from unnest($1::text[]) as wanted
           cross join lateral (
               select number, verdict, created_at, ended_at from rounds
               where coalesce(suite, '') = wanted and at_tip and not partial and verdict is not null
               order by number desc limit 1
           ) latest"#,
        suites as &[&str],
    )
    .fetch_all(db)
    .await
}
