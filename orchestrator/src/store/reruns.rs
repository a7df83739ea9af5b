//! The jobs that a round adds to itself once it has seen its first results.

use std::{collections::HashMap, time::Duration};

use muster_protocol::{DEPLOY, RoundNumber};

use super::{Db, Result, jobs::MAX_RESTARTS, seconds};
use crate::plan::Work;

/// Queues the chain again for these scenarios' sake, with the settings of its first job.
pub async fn insert(
    db: &mut Db,
    round: RoundNumber,
    work: Work<'_>,
    scenarios: &[&str],
) -> Result<()> {
    sqlx::query!(
        "insert into jobs (round, host, chain, slots, lease, rerun_for)
         select round, host, chain, slots, lease, $4 from jobs where (round, host, chain) = ($1, $2, $3) limit 1",
        round.0,
        work.host,
        work.chain,
        scenarios as &[&str],
    )
    .execute(db)
    .await
    .map(drop)
}

/// Queues a job that only deploys the commit of the round `good`.
pub async fn insert_control(
    db: &mut Db,
    round: RoundNumber,
    host: &str,
    good: RoundNumber,
) -> Result<()> {
    sqlx::query!(
        "insert into jobs (round, host, chain, slots, lease, control_of)
         select round, host, $3, 1, lease, $4 from jobs where (round, host) = ($1, $2) limit 1",
        round.0,
        host,
        DEPLOY,
        good.0,
    )
    .execute(db)
    .await
    .map(drop)
}

/// What a round has used of its allowances. A host's variants share theirs.
#[derive(Default)]
pub struct Spent {
    pub by_scenario: HashMap<String, u32>,
    pub by_host: HashMap<String, Duration>,
    /// The hosts that have been given a control.
    pub controlled: Vec<String>,
}

/// A lost job costs nothing, as long as another took its place.
pub async fn spent(db: &mut Db, round: RoundNumber) -> Result<Spent> {
    let jobs = sqlx::query!(
        "select runner, rerun_for, extract(epoch from ended_at - leased_at)::float8 as seconds from jobs
         where round = $1 and (rerun_for is not null or control_of is not null)
           and state <> 'returned' and (state <> 'lost' or restarts = $2)",
        round.0,
        MAX_RESTARTS,
    );
    let mut spent = Spent::default();
    for job in jobs.fetch_all(db).await? {
        let host = job.runner;
        let Some(scenarios) = job.rerun_for else {
            spent.controlled.push(host);
            continue;
        };
        *spent.by_host.entry(host).or_default() += seconds(job.seconds.unwrap_or(0.0));
        for scenario in scenarios {
            *spent.by_scenario.entry(scenario).or_default() += 1;
        }
    }
    Ok(spent)
}
