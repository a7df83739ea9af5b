//! One look at one pull request: how it stands on GitHub, and what follows from that.

mod record;
mod start;

use std::path::Path;

use muster_protocol::{Commit, PullState, RoundNumber};
use sqlx::PgPool;

use super::{
    Client, Failure,
    commands::{self, Order},
    messages::Messages,
    payloads::Pull,
    poll::OPEN_PULLS,
    rivals,
};
use crate::{
    blocking,
    config::{Config, GitHub},
    error::{Error, Result},
    qualify::conflicts::Conflicts,
    report::Report,
    store::{
        outbox::Write,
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
        let said = commands::read(client, self.config, &pull, known.read_through).await?;
        if let Some(approver) = &said.approver {
            let mut db = self.pool.acquire().await?;
            pull_requests::approve(&mut db, number, &pull.head.sha, Some(approver)).await?;
        }
        let ended = self.ended_round(&known).await?;
        let course = self.course(&known, &pull, said.order.as_ref(), ended).await?;
        self.record(known, &pull, said, course).await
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

    fn messages<'a>(&'a self, head: &'a Commit) -> Messages<'a> {
        Messages { config: self.config, settings: self.settings, head }
    }
}
