//! Judges each open round whenever one of its hosts has nothing left to do.
//!
//! It reads and decides outside any transaction, and then carries the decision out in a brief one,
//! unless another coordinator has been quicker. So one that freezes holds nobody up for long.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use muster_protocol::RoundState;
use tokio::time::Instant;

use super::{
    Coordinator, POLL_PERIOD,
    decision::{Action, Decision, End},
    submit_in,
    trouble::LastTrouble,
};
use crate::store::{
    self, comparisons, histories, judgements,
    judging::{self, OpenRound},
    notices, reruns, rounds,
    wakes::{self, Wake},
};

/// While some hosts are busy, a control waits this long for others to share its round.
const CONTROL_PATIENCE: Duration = Duration::from_secs(5);
/// What busy hosts report may change what the idle ones should do, so that is asked this often.
const RECHECK: Duration = Duration::from_secs(1);
/// A huge round takes long to judge, and is left alone this many times as long.
const REST_FACTOR: u32 = 20;

/// A round that needed nothing when it was last judged.
struct Resting {
    seen: OpenRound,
    until: Instant,
    /// Since when it has wanted a control.
    wants_control_since: Option<Instant>,
}

impl Coordinator {
    pub(super) async fn judge_forever(&self) -> Infallible {
        let (mut resting, mut trouble) = (HashMap::new(), LastTrouble::default());
        let mut waiter = self.waiter(None);
        loop {
            // The sweeper tells of a database that is away.
            let open = async { judging::open_rounds(&mut *self.db().await?).await };
            let open = open.await.unwrap_or_default();
            resting.retain(|number, _| open.iter().any(|round| round.number == *number));

            let mut failure = None;
            for round in open.into_iter().filter(|it| it.has_idle_host || it.busy.is_empty()) {
                let number = round.number;
                match self.judge(round, resting.remove(&number)).await {
                    Ok(rest) => resting.extend(rest.map(|rest| (number, rest))),
                    // It must not hold up those after it.
                    Err(error) => failure = Some(format!("round {number}: {error}")),
                }
            }
            if let Some(new) = trouble.update(failure) {
                tracing::warn!("rounds cannot advance for now: {new}");
            }
            tokio::select! {
                () = self.to_judge.notified() => {}
                _ = waiter.wait(Instant::now() + POLL_PERIOD) => {}
            }
        }
    }

    async fn judge(
        &self,
        seen: OpenRound,
        rest: Option<Resting>,
    ) -> store::Result<Option<Resting>> {
        let started = Instant::now();
        if rest.as_ref().is_some_and(|rest| rest.seen == seen && started < rest.until) {
            return Ok(rest);
        }
        let decision = self.decide(&mut *self.db().await?, &seen).await?;

        let is_early_control = matches!(decision.action, Action::Serve(_)) && !seen.busy.is_empty();
        let since = rest.and_then(|rest| rest.wants_control_since).unwrap_or(started);
        if matches!(decision.action, Action::Wait)
            || is_early_control && since.elapsed() < CONTROL_PATIENCE
        {
            let until = Instant::now() + RECHECK.max(started.elapsed() * REST_FACTOR);
            return Ok(Some(Resting {
                seen,
                until,
                wants_control_since: is_early_control.then_some(since),
            }));
        }
        if self.carry_out(&seen, decision).await? {
            self.to_judge.notify_one();
        }
        Ok(None)
    }

    /// False if what it rests on has changed meanwhile, or is locked.
    async fn carry_out(
        &self,
        seen: &OpenRound,
        Decision { planned, action }: Decision,
    ) -> store::Result<bool> {
        let (round, mut tx) = (seen.number, store::begin(&self.pool).await?);
        if !judging::take_decision(&mut tx, seen).await? {
            return Ok(false);
        }
        match &action {
            Action::Wait => {}
            Action::Run { deployments, retries, reruns } => {
                for (host, good) in deployments {
                    reruns::insert_control(&mut tx, round, host, *good).await?;
                }
                for host in retries {
                    reruns::retry_host(&mut tx, round, host).await?;
                }
                reruns::insert(&mut tx, round, &planned.plan, reruns).await?;
            }
            Action::Serve(sub_rounds) => {
                for sub_round in sub_rounds {
                    submit_in(&mut tx, sub_round).await?;
                }
            }
            Action::Finish(end) => {
                let End { judged, comparison, histories_version } = &**end;
                if planned.feeds_history {
                    if !histories::lock_at(&mut tx, *histories_version).await? {
                        return Ok(false);
                    }
                    histories::insert(&mut tx, round, planned.depth, &judged.histories).await?;
                }
                if let Some(comparison) = comparison {
                    comparisons::insert(&mut tx, round, comparison).await?;
                }
                judgements::insert(&mut tx, round, judged).await?;
                rounds::end(&mut tx, round, RoundState::Finished, judged.verdict).await?;
                if planned.plan.webhook.is_some() {
                    notices::insert_if_changed(&mut tx, round).await?;
                }
                if let Some(verdict) = judged.verdict {
                    tracing::info!("round {round} on {}: {verdict}", planned.commit.short());
                }
            }
        }
        wakes::send(&mut tx, &Wake::All).await?;
        tx.commit().await.map(|()| true)
    }
}
