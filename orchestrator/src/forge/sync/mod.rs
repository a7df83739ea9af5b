//! One sync of one pull request: gathers how it stands, and carries out what the policy decides.

mod merge_queue;
mod record;
mod side;
mod start;

use std::{path::Path, sync::Arc};

use muster_protocol::{Commit, PullState, RoundNumber};
use muster_runner::runtime::blocking;
use sqlx::PgPool;

use self::start::Order;
use super::{
    Error, Result,
    commands::{self, Instruction},
    github::{Client, Failure},
    messages::Messages,
    policy::{self, Step},
    pull::Pull,
    rivals,
};
use crate::{
    model::{
        config::{Config, GitHub},
        conflicts::Conflicts,
        round::NewRound,
    },
    report::Report,
    store::{
        outbox::Write,
        pull_requests::{self, PullRequest},
        rounds::{self, Round},
    },
};

pub(super) struct Syncer<'a> {
    pub config: &'a Arc<Config>,
    pub settings: &'a GitHub,
    pub state: &'a Path,
    pub client: &'a Client,
    pub pool: &'a PgPool,
}

/// What becomes of the head.
enum Update {
    Unchanged,
    Round(Box<NewRound>),
    /// Someone has queued this already.
    Rerun(RoundNumber),
    /// With why it is in that state, unless its round tells.
    Settled(PullState, Option<String>, Vec<Write>),
}

impl Syncer<'_> {
    pub async fn sync(&self, known: PullRequest) -> Result<()> {
        let Some(pull) = self.client.pull(known.number).await? else {
            return self.forget(known).await;
        };
        let comments = commands::read(self.client, self.config, &pull, known.read_through).await?;
        if let Some(approver) = &comments.approver {
            let mut db = self.pool.acquire().await?;
            pull_requests::approve(&mut db, pull.number, &pull.head.commit, Some(approver)).await?;
        }
        let update = self.update(&known, &pull, comments.instruction.as_ref()).await?;
        let sides = self.side_updates(&pull, &comments).await?;
        self.record(known, &pull, &comments, update, sides).await
    }

    async fn update(
        &self,
        known: &PullRequest,
        pull: &Pull,
        instruction: Option<&Instruction>,
    ) -> Result<Update> {
        let ended = self.ended_round(known).await?;
        let rerun = self.rerun(known).await?;
        let step = policy::decide(self.settings, known, pull, instruction, ended.is_some(), rerun);
        let (state, because, writes) = match (step, ended) {
            (Step::Start { suite, is_ordered }, _) => {
                return self.start(known, Order::of(pull, suite, is_ordered)).await;
            }
            (Step::Follow(rerun), _) => return Ok(Update::Rerun(rerun)),
            (Step::Conclude, Some(round)) => {
                let (state, writes) = self.conclusion(pull, round).await?;
                (state, None, writes)
            }
            (Step::Nothing | Step::Conclude, _) => return Ok(Update::Unchanged),
            (Step::Cancel { because }, _) => {
                let writes = self.messages(&pull.head.commit).cancelled(because);
                (PullState::Cancelled, Some(because.into()), writes)
            }
            (Step::Ignore { because }, _) => (PullState::Ignored, Some(because), Vec::new()),
            (Step::Close, _) => (PullState::Closed, None, Vec::new()),
        };
        Ok(Update::Settled(if pull.is_open { state } else { PullState::Closed }, because, writes))
    }

    /// The round that it was waiting for, if that is over.
    async fn ended_round(&self, known: &PullRequest) -> Result<Option<RoundNumber>> {
        let Some(number) = known.round.filter(|_| known.state == PullState::Running) else {
            return Ok(None);
        };
        let round = rounds::get(&mut *self.pool.acquire().await?, number).await?;
        Ok(round.filter(|round| round.state.is_over()).map(|round| round.number))
    }

    /// The one that it has been offered, unless its round has been replaced since. A push may come
    /// between the offer and this sync.
    async fn rerun(&self, known: &PullRequest) -> Result<Option<RoundNumber>> {
        let Some((own, rerun)) = known.round.zip(known.rerun) else { return Ok(None) };
        let mut db = self.pool.acquire().await?;
        let work = |round: Round| (round.change, round.suite);
        let [own, again] = [rounds::get(&mut db, own).await?, rounds::get(&mut db, rerun).await?];
        Ok((own.map(work) == again.map(work)).then_some(rerun))
    }

    async fn conclusion(&self, pull: &Pull, round: RoundNumber) -> Result<(PullState, Vec<Write>)> {
        let report = crate::ops::rounds::report(self.pool, round).await?;
        let messages = self.messages(&pull.head.commit);
        if report.round.verdict.is_none() {
            let writes = messages.cancelled(&format!("Round {round} was cancelled"));
            return Ok((PullState::Cancelled, writes));
        }
        // The verdict does not wait for what is only a courtesy.
        let rivals = match self.rivals(pull, &report).await {
            Err(limited @ Error::Forge(Failure::Limited(_))) => return Err(limited),
            found => found.inspect_err(|error| tracing::warn!("round {round}: {error}")).ok(),
        };
        Ok((PullState::Judged, messages.judged(round, report, rivals.as_ref())))
    }

    async fn rivals(&self, pull: &Pull, report: &Report) -> Result<Conflicts> {
        let others = self.client.open_pulls().await?;
        let is_alone = others.iter().all(|it| it.number == pull.number);
        let Some(refs) = report.change.clone().filter(|_| !is_alone) else {
            return Ok(Conflicts::default());
        };
        let repository = self.repository(pull).await?;
        Ok(blocking(move || rivals::conflicts(&repository, &refs, &others)).await?)
    }

    fn messages<'a>(&'a self, head: &'a Commit) -> Messages<'a> {
        Messages { config: self.config, settings: self.settings, head }
    }
}
