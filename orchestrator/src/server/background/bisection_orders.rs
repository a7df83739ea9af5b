//! Runs the searches between two commits that the API has been asked for, one at a time.

use std::cell::Cell;

use muster_protocol::{RoundNumber, RoundState, Trigger};

use crate::{
    engine::{self, Coordinator},
    model::{bisection::Bisection, round::NewRound},
    ops::{
        Error, Project, Result,
        bisect::{BisectionRequest, Question},
    },
    store::{
        self,
        bisection_orders::{self, BisectionOrder, End},
        bisections,
    },
};

pub(super) async fn serve_next(project: &Project, coordinator: &Coordinator) -> Result<()> {
    let pool = coordinator.pool();
    if bisection_orders::earliest_open(&mut *pool.acquire().await?).await?.is_none() {
        return Ok(());
    }
    // Out of the pool, so that the lock ends with this function.
    let mut lock = pool.acquire().await?.detach();
    if !bisection_orders::try_lock(&mut lock).await? {
        return Ok(());
    }
    let Some(order) = bisection_orders::earliest_open(&mut lock).await? else { return Ok(()) };

    let latest_probe = Cell::new(order.probe);
    let searched = search(project, coordinator, &order, &latest_probe).await;
    let mut tx = store::begin(pool).await?;
    if !bisection_orders::lock_at(&mut tx, order.id, latest_probe.get()).await? {
        return Ok(());
    }
    let end = match searched {
        Ok(found) => End::Finished { bisection: bisections::insert(&mut tx, None, &found).await? },
        Err(Error::Interrupted) => End::Cancelled,
        // It stays open, and goes on from its probes once the database is back.
        Err(error @ Error::Store(_)) => return Err(error),
        // Somebody is waiting for the answer, so other trouble is not waited out.
        Err(Error::Input(mistakes)) => End::Error { reason: &mistakes.brief() },
        Err(error) => {
            tracing::warn!("bisection {} could not go on: {}", order.id, error.brief());
            End::Error { reason: "the coordinator could not go on; see its log" }
        }
    };
    bisection_orders::end(&mut tx, order.id, end).await?;
    Ok(tx.commit().await?)
}

async fn search(
    project: &Project,
    coordinator: &Coordinator,
    BisectionOrder { id, scenario, good, bad, hosts, measure, .. }: &BisectionOrder,
    latest_probe: &Cell<Option<RoundNumber>>,
) -> Result<Bisection> {
    // A probe that a stopped server left behind gives its result before the next is chosen.
    if let Some(probe) = latest_probe.get()
        && coordinator.ended(probe).await == RoundState::Cancelled
    {
        return Err(Error::Interrupted);
    }
    let (scenario, hosts, pool) = (scenario.clone(), hosts.clone(), coordinator.pool());
    let request = BisectionRequest {
        scenario,
        good: good.to_string(),
        bad: bad.to_string(),
        hosts,
        measure: measure.clone(),
    };
    let question = Question::new(project.snapshot().await?, request)?;

    let play = async |probe: &NewRound| {
        // In one transaction, so that a cancellation either finds the probe or prevents it.
        let mut tx = store::begin(pool).await?;
        if !bisection_orders::lock_at(&mut tx, *id, latest_probe.get()).await? {
            return Err(Error::Interrupted);
        }
        let number = engine::submit_in(&mut tx, probe).await?;
        bisection_orders::note_probe(&mut tx, *id, number).await?;
        tx.commit().await?;
        latest_probe.set(Some(number));
        coordinator.ended(number).await;
        Ok(number)
    };
    question.answer(pool, Trigger::Manual, play).await
}
