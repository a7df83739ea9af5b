//! Bisects the new regressions of the rounds whose schedules ask for it.
//!
//! A search keeps no state but its rounds, so one that a crash cut short starts again from those.

use muster_protocol::{Class, Commit, RoundNumber, Trigger};
use sqlx::PgPool;

use super::Project;
use crate::{
    bisection::{Question, Trail},
    config::Config,
    coordinator::{self, Coordinator},
    error::{Error, Result},
    git::Repository,
    launch,
    report::Report,
    store::{
        self, bisections, judgements, memories,
        rounds::{self, NewRound},
    },
};

pub(super) async fn serve_request(project: &Project, coordinator: &Coordinator) -> Result<()> {
    let pool = coordinator.pool();
    if bisections::next_request(&mut *pool.acquire().await?).await?.is_none() {
        return Ok(());
    }
    // Out of the pool, so that the lock ends with this function.
    let mut lock = pool.acquire().await?.detach();
    if !bisections::try_lock(&mut lock).await? {
        return Ok(());
    }
    let Some(round) = bisections::next_request(&mut lock).await? else { return Ok(()) };

    for (scenario, good, bad) in new_regressions(pool, round).await? {
        let config = project.config();
        // One that is out of reach leaves the request open.
        let repository = launch::repository(&config, &project.state).await?;
        match bisect(&config, &repository, coordinator, round, &scenario, [&good, &bad]).await {
            // Either would only happen again.
            Err(error @ (Error::Input(_) | Error::Interrupted)) => {
                tracing::warn!("round {round}: {scenario} was not bisected: {}", error.brief());
            }
            bisected => bisected?,
        }
    }
    Ok(bisections::close_request(&mut *pool.acquire().await?, round).await?)
}

/// Each as its scenario, its last good commit and the round's.
async fn new_regressions(
    pool: &PgPool,
    round: RoundNumber,
) -> Result<Vec<(String, Commit, Commit)>> {
    let mut db = pool.acquire().await?;
    let planned = rounds::planned(&mut db, round).await?;
    let findings = judgements::findings(&mut db, round).await?;
    let regressions = findings.iter().filter(|finding| finding.class == Class::Regression);
    let scenarios: Vec<&str> = regressions.filter_map(|one| one.scenario.as_deref()).collect();

    let mut new = Vec::new();
    let after = RoundNumber(round.0 + 1);
    for (scenario, memory) in memories::recall(&mut db, &scenarios, planned.depth, after).await? {
        let Some(last_good) = memory.last_good() else { continue };
        let good = rounds::get(&mut db, last_good).await?.ok_or(store::Error::RowNotFound)?.commit;
        if !bisections::exists(&mut db, &scenario, &good).await? {
            new.push((scenario, good, planned.commit.clone()));
        }
    }
    Ok(new)
}

async fn bisect(
    config: &Config,
    repository: &Repository,
    coordinator: &Coordinator,
    round: RoundNumber,
    scenario: &str,
    [good, bad]: [&Commit; 2],
) -> Result<()> {
    let pool = coordinator.pool();
    // The same commit passed and then failed, or the branch was rewritten.
    let Ok(Some(commits)) = repository.line(good, bad) else { return Ok(()) };

    let trigger = Trigger::Schedule;
    let question = Question { config, repository, scenario, hosts: &[], commits, trigger };
    let play = async |probe: &NewRound| {
        let number = coordinator::submit(pool, probe).await?;
        coordinator.ended(number).await;
        let report = Report::load(&mut *pool.acquire().await?, number).await?;
        Ok(report.ok_or(store::Error::RowNotFound)?)
    };
    let found = Trail::start(question, pool, play).await?.follow().await?;
    tracing::info!("round {round}: {}", found.to_text().lines().next().unwrap_or_default());
    Ok(bisections::insert(&mut *pool.acquire().await?, Some(round), &found).await?)
}
