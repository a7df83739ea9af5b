//! Judges each open round whenever one of its hosts has nothing left to do.
//!
//! It reads and decides outside any transaction, and then carries the decision out in a brief one,
//! unless another coordinator has been quicker. So one that freezes holds nobody up for long.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use muster_protocol::{RoundNumber, RoundState};
use tokio::time::Instant;

use super::{
    Coordinator, POLL_PERIOD,
    decision::{Action, End},
    submit_in,
    trouble::LastTrouble,
};
use crate::{
    model::{plan::Work, round::Planned},
    store::{
        self, comparisons, histories, jobs, judgements,
        judging::{self, OpenRound},
        notices, reruns, rounds, totals,
        wakes::{self, Wake},
    },
};

/// While some hosts are busy, a control waits this long for others to share its round. A host that
/// gets a rerun may soon want one too, so that starts the wait again.
const CONTROL_PATIENCE: Duration = Duration::from_secs(5);
/// What busy hosts report may change what the idle ones should do, so that is asked this often.
const RECHECK: Duration = Duration::from_secs(1);
/// A huge round takes long to judge. While it has busy hosts, it is left alone this many times as long.
const REST_FACTOR: u32 = 4;

/// When a round was last judged, and what it was like then.
struct Pace {
    seen: OpenRound,
    ended: Instant,
    took: Duration,
    wants_control_since: Option<Instant>,
}

impl Pace {
    fn is_resting(&self, round: &OpenRound) -> bool {
        let rest = self.took * REST_FACTOR;
        // A short rest is not worth waiting for the next poll.
        let rest =
            if self.seen == *round { RECHECK + rest } else { rest.saturating_sub(POLL_PERIOD) };
        !round.busy.is_empty() && self.ended.elapsed() < rest
    }
}

impl Coordinator {
    pub(super) async fn judge_forever(&self) -> Infallible {
        let (mut paces, mut trouble) = (HashMap::new(), LastTrouble::default());
        let mut waiter = self.waiter(None);
        loop {
            trouble.warn("rounds cannot be judged", self.judge_open_rounds(&mut paces).await.err());
            tokio::select! {
                () = self.to_judge.notified() => {}
                _ = waiter.wait(Instant::now() + POLL_PERIOD) => {}
            }
        }
    }

    async fn judge_open_rounds(&self, paces: &mut HashMap<RoundNumber, Pace>) -> store::Result<()> {
        let open = judging::open_rounds(&mut *self.db().await?).await?;
        paces.retain(|number, _| open.iter().any(|round| round.number == *number));
        let mut result = Ok(());
        for round in open.into_iter().filter(|it| it.has_idle_host || it.busy.is_empty()) {
            let pace = paces.get(&round.number);
            if pace.is_some_and(|pace| pace.is_resting(&round)) {
                continue;
            }
            match self.judge(round, pace.and_then(|pace| pace.wants_control_since)).await {
                Ok(pace) => _ = paces.insert(pace.seen.number, pace),
                // It must not hold up those after it.
                Err(error) => result = Err(error),
            }
        }
        result
    }

    async fn judge(&self, seen: OpenRound, waiting_since: Option<Instant>) -> store::Result<Pace> {
        let started = Instant::now();
        let mut db = self.db().await?;
        let planned = self.planned(&mut db, seen.number).await?;
        let action = self.decide(&mut db, &seen, &planned).await?;
        drop(db);
        let is_early_control = matches!(action, Some(Action::Serve(_))) && !seen.busy.is_empty();
        let wants_control_since = (is_early_control.then(|| waiting_since.unwrap_or(started)))
            .filter(|since| since.elapsed() < CONTROL_PATIENCE);
        if let Some(action) = action.filter(|_| wants_control_since.is_none())
            && self.carry_out(&seen, &planned, &action).await?
        {
            self.to_judge.notify_one();
        }
        Ok(Pace { seen, ended: Instant::now(), took: started.elapsed(), wants_control_since })
    }

    /// False if what it rests on has changed meanwhile, or is locked.
    async fn carry_out(
        &self,
        seen: &OpenRound,
        planned: &Planned,
        action: &Action,
    ) -> store::Result<bool> {
        let (round, mut tx) = (seen.number, store::begin(self.pool()).await?);
        if !judging::take_decision(&mut tx, seen).await? {
            return Ok(false);
        }
        match action {
            Action::Run { deployments, retries, reruns } => {
                for (host, good) in deployments {
                    reruns::insert_control(&mut tx, round, host, *good).await?;
                }
                for host in retries {
                    reruns::retry_host(&mut tx, round, host).await?;
                }
                reruns::insert(&mut tx, round, &planned.plan, reruns).await?;
            }
            Action::Wave(runs) => {
                let work = runs.iter().map(|(chain, host)| Work { chain, host });
                jobs::insert(&mut tx, round, &planned.plan, work).await?;
            }
            Action::Serve(sub_rounds) => {
                for sub_round in sub_rounds {
                    submit_in(&mut tx, sub_round).await?;
                }
            }
            Action::Finish(end) => {
                let End { judged, comparison, totals, environments, histories_version } = &**end;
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
                totals::set(&mut tx, round, totals, environments).await?;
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
