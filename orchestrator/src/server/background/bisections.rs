//! Bisects the new regressions of the rounds for which a schedule or a person asks.
//!
//! A search keeps no state but its rounds, so one that a crash cut short starts again from those.

use muster_protocol::Trigger;

use crate::{
    engine::{self, Coordinator},
    model::round::NewRound,
    ops::{self, Error, Project, Result, bisect::Question},
    store::{self, bisections},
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

    let play = async |probe: &NewRound| {
        // In one transaction, so that a stop either finds the probe or prevents it.
        let mut tx = store::begin(pool).await?;
        if !bisections::lock_request(&mut tx, round).await? {
            return Err(Error::Interrupted);
        }
        let number = engine::submit_in(&mut tx, probe).await?;
        bisections::note_probe(&mut tx, round, number).await?;
        tx.commit().await?;
        coordinator.ended(number).await;
        Ok(number)
    };
    let regressions = ops::rounds::report(pool, round).await?.regressions;
    for regression in regressions.into_iter().filter(|it| it.found.is_none()) {
        // A repository that is out of reach leaves the request open.
        let (project, scenario) = (project.snapshot().await?, regression.scenario.clone());
        let search = async {
            let question = Question::about(project, regression, Vec::new())?;
            question.answer(pool, Trigger::Schedule, play).await
        };
        match search.await {
            Ok(found) => {
                tracing::info!("round {round}: {}", found.sentence());
                bisections::insert(&mut *pool.acquire().await?, Some(round), &found).await?;
            }
            // Either would only happen again.
            Err(error @ (Error::Input(_) | Error::Interrupted)) => {
                tracing::warn!("round {round}: {scenario} was not bisected: {}", error.brief());
            }
            Err(error) => return Err(error),
        }
    }
    Ok(bisections::close_request(&mut *pool.acquire().await?, round).await?)
}
