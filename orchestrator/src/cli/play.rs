//! Queues a round and sees it through, for the commands that wait for one.

use std::path::Path;

use muster_protocol::{RoundNumber, Verdict};
use sqlx::PgPool;

use super::{
    Foreground, Global,
    arguments::Rendering,
    listener::Listener,
    output::{self, note},
    progress,
    service::{Reach, Service},
};
use crate::{
    config::Config,
    coordinator,
    error::{Exit, Result},
    report::Report,
    store::{
        self,
        rounds::{self, NewRound, Planned, Purpose},
    },
    webhook,
};

pub(super) struct Stage<'a> {
    pub config: &'a Config,
    pub state: &'a Path,
    pub pool: &'a PgPool,
    pub foreground: &'a Foreground,
}

impl Stage<'_> {
    /// Runs the round to its end, which an interruption brings about early.
    pub(super) async fn play(&self, round: &NewRound) -> Result<Report> {
        let Self { config, state, pool, foreground } = *self;
        let listener = Listener::bind(Listener::ANY_LOOPBACK_PORT).await?;
        foreground.unless_interrupted()?;
        let planned = &round.planned;
        let number = coordinator::submit(pool, round).await?;
        self.announce(number, planned, &config.project.branch).await?;

        let Foreground { inspector, interrupted } = foreground;
        let reach = Reach::Round { number, hosts: &planned.plan.all_hosts() };
        let service = Service { pool, state, listener, inspector, reach };
        let ended = service.run(async |coordinator| {
            if interrupted
                .run_until_cancelled(progress::follow(coordinator, number, planned))
                .await
                .is_none()
            {
                // Before the runners stop, so that their jobs end as cancelled and not as lost.
                note(format_args!("Cancelling round {number}."));
                coordinator::cancel(pool, number).await?;
            }
            Ok(())
        });
        if let Err(error) = ended.await {
            coordinator::cancel(pool, number).await.ok();
            return Err(error);
        }

        if planned.plan.webhook.is_some()
            && let Some(Err(error)) = interrupted.run_until_cancelled(webhook::deliver(pool)).await
        {
            let cause = error.brief();
            output::warn(format_args!("the webhook is left for `muster serve` to tell: {cause}"));
        }

        let mut db = pool.acquire().await?;
        let round = rounds::get(&mut db, number).await?.ok_or(store::Error::RowNotFound)?;
        Ok(Report::of(&mut db, round, planned).await?)
    }

    async fn announce(&self, number: RoundNumber, planned: &Planned, branch: &str) -> Result<()> {
        note(format_args!(
            "Round {number} on {}: {}",
            planned.commit.short(),
            planned.plan.describe()
        ));
        let is_plain = planned.purpose == Purpose::Qualification && planned.plan.change.is_none();
        if is_plain && !planned.feeds_history {
            note(format_args!("This commit is not on {branch}, so its results join no baseline."));
        }
        for earlier in rounds::open_before(&mut *self.pool.acquire().await?, number).await? {
            note(format_args!(
                "Round {earlier} is unfinished and may go first; `muster cancel {earlier}` ends it."
            ));
        }
        Ok(())
    }
}

/// Prints the report, and gives the exit code of its verdict.
pub(super) fn conclude(global: &Global, rendering: Rendering, report: Report) -> Result<Exit> {
    let exit = exit_of(report.round.verdict);
    rendering.print(global, report).map(|()| exit)
}

pub(super) fn exit_of(verdict: Option<Verdict>) -> Exit {
    match verdict {
        Some(Verdict::Qualified) => Exit::Success,
        Some(Verdict::Failed) => Exit::Failed,
        Some(Verdict::Inconclusive) | None => Exit::Inconclusive,
    }
}
