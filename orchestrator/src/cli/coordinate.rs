//! Runs a round from a command, with a coordinator of its own for as long as that takes.

use std::time::Duration;

use muster_protocol::{RoundNumber, Verdict};
use tokio::time::Instant;

use super::{
    Foreground,
    database::Local,
    output::{note, warn},
    progress::{self, Display},
};
use crate::{
    engine::{self, Coordinator},
    ops::{
        Result, rounds,
        start::{Draft, Remarks},
        webhook,
    },
    server::service::{Reach, Service},
    store::{self, Storage, live_outputs},
};

const REFRESH: Duration = Duration::from_millis(200);

impl Local<'_> {
    /// Sees the round to its end, which an interruption brings about early.
    pub async fn play(
        &self,
        draft: Draft,
        display: Display,
        foreground: &Foreground,
    ) -> Result<(RoundNumber, Option<Verdict>)> {
        draft.preflight(&foreground.inspector).await?;
        foreground.unless_interrupted()?;

        let storage = &self.storage(&self.project()?.state).await?;
        let pool = &storage.pool;
        let start = draft.start(pool, || foreground.unless_interrupted());
        let number = coordinate(start, storage, display, foreground).await?;
        let round = store::rounds::get(&mut *pool.acquire().await?, number).await?;
        Ok((number, round.and_then(|round| round.verdict)))
    }
}

/// Has `start` queue a round, and runs its local hosts until it is over.
pub(super) async fn coordinate(
    start: impl Future<Output = Result<(RoundNumber, Remarks)>>,
    storage: &Storage,
    display: Display,
    foreground: &Foreground,
) -> Result<RoundNumber> {
    let Foreground { inspector, interrupted } = foreground;
    let pool = &storage.pool;
    storage.check_files()?;
    let (number, remarks) = start.await?;
    display.start(&remarks);

    let plan = store::rounds::planned(&mut *pool.acquire().await?, number).await?.plan;
    let reach = Reach::Round { number, hosts: &plan.all_hosts() };
    let service = Service { storage: storage.clone(), inspector, reach, entrance: None };
    let ended = service.run(async |coordinator| {
        match interrupted.run_until_cancelled(follow(coordinator, number, display)).await {
            Some(followed) => followed,
            None => {
                // Before the runners stop, so that their jobs end as cancelled and not as lost.
                note(format_args!("Cancelling round {number}."));
                Ok(engine::cancel(pool, number).await.map(drop)?)
            }
        }
    });
    if let Err(error) = ended.await {
        if storage.check_cluster().is_ok() {
            engine::cancel(pool, number).await.ok();
        }
        return Err(error);
    }

    if plan.webhook.is_some()
        && let Some(Err(error)) = interrupted.run_until_cancelled(webhook::deliver(pool)).await
    {
        warn(format_args!("the webhook is left for `muster serve` to tell: {}", error.brief()));
    }
    Ok(number)
}

/// Returns when the round is over. A database that is away for a while only pauses the display,
/// while the coordinator logs why.
async fn follow(coordinator: &Coordinator, round: RoundNumber, mut display: Display) -> Result<()> {
    let mut waiter = coordinator.waiter(None);
    loop {
        let started = Instant::now();
        coordinator.storage().check_cluster()?;
        if let Ok(progress) = rounds::progress(coordinator, round).await {
            if display.wants_output() {
                let outputs =
                    async { live_outputs::of_round(&mut *coordinator.db().await?, round).await };
                outputs.await.iter().flatten().for_each(|(job, it)| display.show_output(*job, it));
            }
            display.show(&progress);
            if progress.state.is_over() {
                return Ok(());
            }
        }
        waiter.wait(Instant::now() + progress::rest(REFRESH, started.elapsed())).await;
    }
}
