//! Where a command is carried out: in this process, or by the coordinator that `--url` names. Both
//! end in the same operations.

mod client;
mod local;
mod remote;

use std::io::Read;

use futures_util::Stream;
use muster_protocol::{
    AttemptId, JobId, RoundNumber, RoundState, Verdict, changes::Changes, wire::LiveOutput,
};

use super::{Foreground, database::Local, progress::Display};
use crate::{
    engine::Command,
    model::bisection::Bisection,
    ops::{
        Result,
        bisect::BisectionRequest,
        compare::CompareRequest,
        export::ExportRequest,
        ingest::{Ingest, Summary},
        start::{QualificationRequest, RoundRequest},
    },
    report::{Format, compare::HostComparison, fleet::Fleet, sessions::ListedSession},
};

pub(super) use self::client::Remote;

/// A way to start a round.
pub(super) enum Start {
    Round(RoundRequest),
    Qualification(QualificationRequest),
    Compare(CompareRequest),
    Rerun(RoundNumber),
    Regrade(RoundNumber),
}

/// A way to name a stored round.
#[derive(Clone, Copy)]
pub(super) enum Which<'a> {
    Number(RoundNumber),
    Latest,
    LatestOfCommit(&'a str),
    Imported { campaign: &'a str, round: &'a str },
}

pub(super) trait Backend {
    /// For the commands that the API has no route for.
    fn local(&self) -> Result<&Local<'_>>;

    /// For the time before a long output. A pager may hold that up until Ctrl-C ends the process,
    /// which would leave the private cluster running.
    async fn close(&self) {
        if let Ok(local) = self.local() {
            local.close_database().await;
        }
    }

    /// Sees the round to its end, which an interruption brings about early.
    async fn run_round(
        &self,
        start: Start,
        display: Display,
        foreground: &Foreground,
    ) -> Result<(RoundNumber, Option<Verdict>)>;

    async fn bisect(&self, request: BisectionRequest, foreground: &Foreground)
    -> Result<Bisection>;

    async fn cancel(&self, round: RoundNumber) -> Result<RoundState>;

    async fn report(&self, round: Which<'_>, format: Format, sanitize: bool) -> Result<Vec<u8>>;

    /// With no `contenders` or no `margin`, those of the round.
    async fn comparison(
        &self,
        round: RoundNumber,
        contenders: &[String],
        margin: Option<f64>,
    ) -> Result<HostComparison>;

    async fn accept(&self, scenario: &str) -> Result<()>;

    async fn accept_measure(&self, measure: &str, scenario: Option<&str>) -> Result<()>;

    /// By the start of its digest. Reading it blocks.
    async fn evidence(&self, prefix: &str) -> Result<Box<dyn Read + Send>>;

    /// With a tar archive of it all. Reading that blocks.
    async fn workspace(&self, attempt: AttemptId) -> Result<(Changes, Box<dyn Read + Send>)>;

    async fn export(&self, request: ExportRequest) -> Result<impl Stream<Item = Result<Vec<u8>>>>;

    /// Newest first. An empty `campaign` narrows nothing.
    async fn sessions(&self, campaign: &str, limit: u32) -> Result<Vec<ListedSession>>;

    async fn session(&self, prefix: &str) -> Result<ListedSession>;

    /// It [closes](Self::close) the backend.
    async fn session_with_log(
        &self,
        prefix: &str,
    ) -> Result<(ListedSession, Box<dyn Read + Send>)> {
        let listed = self.session(prefix).await?;
        let log = self.evidence(&listed.summary.id.to_string()).await?;
        self.close().await;
        Ok((listed, log))
    }

    async fn ingest(&self, ingest: Ingest) -> Result<Summary>;

    async fn fleet(&self) -> Result<Fleet>;

    async fn command_host(&self, host: &str, command: Command) -> Result<()>;

    async fn job_output(&self, job: JobId) -> Result<LiveOutput>;
}
