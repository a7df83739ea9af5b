//! Bisects the new regressions of the rounds for which a schedule or a person asks.
//!
//! A search keeps no state but its rounds, so one that a crash cut short starts again from those.

use muster_protocol::{Commit, RoundNumber, Trigger};

use super::Project;
use crate::{
    bisection::{Question, Regression, Trail},
    config::Config,
    coordinator::{self, Coordinator},
    error::{Error, Result},
    git::Repository,
    launch,
    report::Report,
    store::{self, bisections, rounds::NewRound},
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

    let regressions = Regression::all_of(&mut lock, round).await?;
    for Regression { scenario, good, bad, .. } in
        regressions.into_iter().filter(|it| it.found.is_none())
    {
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

async fn bisect(
    config: &Config,
    repository: &Repository,
    coordinator: &Coordinator,
    round: RoundNumber,
    scenario: &str,
    [good, bad]: [&Commit; 2],
) -> Result<()> {
    let pool = coordinator.pool();
    // The branch may have been rewritten.
    let Ok(Some(commits)) = repository.line(good, bad) else { return Ok(()) };

    let trigger = Trigger::Schedule;
    let question = Question { config, repository, scenario, hosts: &[], commits, trigger };
    let play = async |probe: &NewRound| {
        report_at_end(coordinator, coordinator::submit(pool, probe).await?).await
    };
    let found = Trail::start(question, pool, play).await?.follow().await?;
    tracing::info!("round {round}: {}", found.sentence());
    bisections::insert(&mut *pool.acquire().await?, Some(round), &found).await?;
    Ok(())
}

pub(super) async fn report_at_end(coordinator: &Coordinator, round: RoundNumber) -> Result<Report> {
    coordinator.ended(round).await;
    let report = Report::load(&mut *coordinator.db().await?, round).await?;
    Ok(report.ok_or(store::Error::RowNotFound)?)
}
