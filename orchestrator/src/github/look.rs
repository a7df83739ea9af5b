//! One look at one pull request: how it stands on GitHub, and what follows from that.

mod start;

use std::path::Path;

use muster_protocol::{Commit, PullState, RoundNumber};
use sqlx::PgPool;

use super::{
    Client, Failure,
    commands::{self, Order, Said},
    messages::Messages,
    payloads::Pull,
    poll::OPEN_PULLS,
    rivals,
};
use crate::{
    blocking,
    config::{Config, GitHub},
    coordinator,
    error::{Error, Result},
    qualify::conflicts::Conflicts,
    report::Report,
    store::{
        outbox::{self, Write},
        pull_requests::{self, PullRequest},
        rounds::{self, NewRound},
    },
};

pub(super) struct Look<'a> {
    pub config: &'a Config,
    pub settings: &'a GitHub,
    pub state: &'a Path,
    pub client: &'a Client,
    pub pool: &'a PgPool,
}

/// What becomes of the head.
enum Course {
    Unchanged,
    Round(Box<NewRound>),
    Settled(PullState, Vec<Write>),
}

impl Look<'_> {
    pub async fn at(&self, known: PullRequest) -> Result<()> {
        let (client, number) = (self.client, known.number);
        let pull: Pull = match client.get(&format!("/pulls/{number}")).await {
            Err(Failure::Missing(_)) => return self.forget(known).await,
            pull => pull?,
        };
        let said = commands::read(client, self.config, number, known.read_through).await?;
        for (commit, approver) in &said.approvals {
            pull_requests::approve(
                &mut *self.pool.acquire().await?,
                number,
                commit,
                Some(approver),
            )
            .await?;
        }
        let ended = self.ended_round(&known).await?;
        let course = self.course(&known, &pull, said.order.as_ref(), ended).await?;
        self.store(known, &pull, said, course).await
    }

    async fn course(
        &self,
        known: &PullRequest,
        pull: &Pull,
        order: Option<&Order>,
        ended: Option<Report>,
    ) -> Result<Course> {
        let messages = self.messages(&pull.head.sha);
        let is_same = known.head.as_ref() == Some(&pull.head.sha) && known.base == pull.base.name;
        let is_undecided = matches!(known.state, PullState::Running | PullState::Held);
        let is_fresh = !is_same
            || matches!(known.state, PullState::New | PullState::Ignored | PullState::Closed);
        let ended = ended.filter(|_| is_same).zip(known.round);

        if pull.state != "open" {
            let writes = match ended {
                Some((report, round)) => self.conclusion(pull, round, report).await?.1,
                None if is_same && is_undecided => {
                    messages.cancelled("The pull request was closed")
                }
                None => Vec::new(),
            };
            return Ok(Course::Settled(PullState::Closed, writes));
        }
        let is_admitted = self.settings.admits(pull.draft, &pull.label_names());
        Ok(match (order, ended) {
            (Some(Order::Run { suite }), _) => {
                self.start(known, pull, suite.as_ref(), true).await?
            }
            (_, Some((report, round))) => {
                let (state, writes) = self.conclusion(pull, round, report).await?;
                Course::Settled(state, writes)
            }
            _ if is_fresh && !is_admitted => Course::Settled(PullState::Ignored, Vec::new()),
            (Some(Order::Cancel), _) if is_fresh || is_undecided => Course::Settled(
                PullState::Cancelled,
                messages.cancelled("Cancelled by a maintainer"),
            ),
            _ if is_fresh || known.state == PullState::Held => {
                self.start(known, pull, None, false).await?
            }
            _ => Course::Unchanged,
        })
    }

    /// The report of the round that it was waiting for, if that is over.
    async fn ended_round(&self, known: &PullRequest) -> Result<Option<Report>> {
        let Some(number) = known.round.filter(|_| known.state == PullState::Running) else {
            return Ok(None);
        };
        let mut db = self.pool.acquire().await?;
        match rounds::get(&mut db, number).await?.filter(|round| round.state.is_over()) {
            Some(_) => Ok(Report::load(&mut db, number).await?),
            None => Ok(None),
        }
    }

    async fn conclusion(
        &self,
        pull: &Pull,
        round: RoundNumber,
        report: Report,
    ) -> Result<(PullState, Vec<Write>)> {
        let messages = self.messages(&pull.head.sha);
        if report.round.verdict.is_none() {
            return Ok((
                PullState::Cancelled,
                messages.cancelled(&format!("Round {round} was cancelled")),
            ));
        }
        // The verdict does not wait for what is only a courtesy.
        let rivals = match self.rivals(pull, &report).await {
            Err(limited @ Error::GitHub(Failure::Limited(_))) => return Err(limited),
            found => {
                found.inspect_err(|error| tracing::warn!("round {round}: {}", error.brief())).ok()
            }
        };
        Ok((PullState::Judged, messages.judged(round, report, rivals.as_ref())))
    }

    async fn rivals(&self, pull: &Pull, report: &Report) -> Result<Conflicts> {
        let others: Vec<Pull> = self.client.list(OPEN_PULLS).await?;
        let Some(refs) =
            report.change.clone().filter(|_| others.iter().any(|it| it.number != pull.number))
        else {
            return Ok(Conflicts::default());
        };
        let repository = self.repository(pull).await?;
        blocking(move || rivals::conflicts(&repository, &refs, &others)).await
    }

    async fn store(
        &self,
        known: PullRequest,
        pull: &Pull,
        said: Said,
        course: Course,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        if !pull_requests::claim(&mut tx, &known).await? {
            return Ok(());
        }
        let (head, mut next) = (&pull.head.sha, known.clone());
        let mut writes: Vec<Write> =
            said.mistakes.iter().map(|mistake| Messages::mistake(mistake)).collect();
        if !matches!(course, Course::Unchanged) {
            if let Some(round) = known.round {
                coordinator::cancel_in(&mut tx, round).await?;
            }
            // Or it would be pending for ever.
            let old =
                known.head.as_ref().filter(|old| *old != head || known.base != pull.base.name);
            let is_pending = matches!(known.state, PullState::Running | PullState::Held);
            writes
                .extend(old.filter(|_| is_pending).map(|old| self.messages(old).superseded(head)));
        }
        match course {
            Course::Unchanged => {}
            Course::Round(round) => {
                let number = coordinator::submit_in(&mut tx, &round).await?;
                writes.extend(self.messages(head).running(number, &round.planned.plan.describe()));
                (next.state, next.round) = (PullState::Running, Some(number));
            }
            Course::Settled(state, told) => {
                writes.extend(told);
                let keeps_round =
                    matches!(state, PullState::Judged | PullState::Cancelled | PullState::Closed);
                (next.state, next.round) = (
                    state,
                    known.round.filter(|_| keeps_round && known.head.as_ref() == Some(head)),
                );
            }
        }
        (next.title, next.head, next.base) =
            (pull.title.clone(), Some(head.clone()), pull.base.name.clone());
        next.author = pull.user.as_ref().map(|user| user.login.clone()).unwrap_or_default();
        (next.stamp, next.read_through) = (pull.stamp(), said.read_through);
        pull_requests::update(&mut tx, &next).await?;
        for write in &writes {
            outbox::insert(&mut tx, known.number, write).await?;
        }
        tx.commit().await?;
        if (next.state, next.round, &next.head) != (known.state, known.round, &known.head) {
            tracing::info!("pull request {} at {}: {}", known.number, head.short(), next.state);
        }
        Ok(())
    }

    /// GitHub also says 404 to a token that has lost its access, so first see that it has not.
    async fn forget(&self, mut known: PullRequest) -> Result<()> {
        self.client.get::<serde::de::IgnoredAny>("").await?;
        let mut tx = self.pool.begin().await?;
        if pull_requests::claim(&mut tx, &known).await? {
            if let Some(round) = known.round {
                coordinator::cancel_in(&mut tx, round).await?;
            }
            known.state = PullState::Closed;
            pull_requests::update(&mut tx, &known).await?;
        }
        Ok(tx.commit().await?)
    }

    fn messages<'a>(&'a self, head: &'a Commit) -> Messages<'a> {
        Messages { config: self.config, settings: self.settings, head }
    }
}
