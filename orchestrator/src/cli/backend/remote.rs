//! Carries commands out through the API of a coordinator elsewhere.

use std::{
    io::{self, Cursor, Read},
    time::Duration,
};

use futures_util::{Stream, TryStreamExt, stream};
use muster_protocol::{
    AttemptId, BisectionState, JobId, RoundNumber, RoundState, Verdict, changes::Changes,
    prose::plain, wire::LiveOutput,
};
use percent_encoding::{NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use reqwest::Body;
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Backend, Remote, Start, Which};
use crate::{
    cli::{Foreground, database::Local, output::note, progress::Display},
    engine::Command,
    model::{bisection::Bisection, config::Mistake},
    ops::{
        Error, Result,
        bisect::BisectionRequest,
        export::ExportRequest,
        ingest::{Ingest, Summary, Upload},
        start::Remarks,
    },
    report::{
        Format, MAX_LIMIT,
        compare::HostComparison,
        fleet::Fleet,
        progress::RoundProgress,
        sessions::{ListedSession, Sessions},
    },
    store::bisection_orders::BisectionOrder,
};

/// For one file, which may be large and cross a slow link.
const SEND_TIMEOUT: Duration = Duration::from_hours(2);

/// The parts of the answers that start and cancel a round that are needed here.
#[derive(Deserialize)]
struct Started {
    round: RoundNumber,
    #[serde(flatten)]
    remarks: Remarks,
}

#[derive(Deserialize)]
struct Ended {
    state: RoundState,
    verdict: Option<Verdict>,
}

impl Backend for Remote {
    fn local(&self) -> Result<&Local<'_>> {
        let remedy =
            "run it on the coordinator's machine, or name its database in MUSTER_DATABASE_URL";
        Err(Mistake::new("this command does not work through --url", remedy).into())
    }

    async fn run_round(
        &self,
        start: Start,
        mut display: Display,
        foreground: &Foreground,
    ) -> Result<(RoundNumber, Option<Verdict>)> {
        let request = match start {
            Start::Round(request) => self.post("rounds").json(&request),
            Start::Qualification(request) => self.post("qualifications").json(&request),
            Start::Compare(request) => self.post("comparisons").json(&request),
            Start::Rerun(round) => self.post(&format!("rounds/{round}/rerun")),
            Start::Regrade(round) => self.post(&format!("rounds/{round}/regrade")),
        };
        let Started { round, mut remarks } = foreground.interruptible(self.json(request)).await?;
        remarks.notes.push(format!("Round {round} is queued at {}", self.base));
        display.start(&remarks);

        let route = format!("rounds/{round}/progress");
        let ended = self.poll(&route, move |progress: &RoundProgress| {
            display.show(progress);
            progress.state.is_over()
        });
        match foreground.interruptible(ended).await {
            Err(Error::Interrupted) => {
                note(format_args!("Cancelling round {round}."));
                Ok((round, self.cancel_at::<Ended>(&format!("rounds/{round}")).await?.verdict))
            }
            ended => Ok((round, ended?.verdict)),
        }
    }

    async fn bisect(
        &self,
        request: BisectionRequest,
        foreground: &Foreground,
    ) -> Result<Bisection> {
        let start = self.json(self.post("bisections").json(&request));
        let BisectionOrder { id, .. } = foreground.interruptible(start).await?;
        note(format_args!("Bisection {id} is queued at {}", self.base));

        let (route, mut shown) = (format!("bisections/{id}"), None);
        let ended = self.poll(&route, |order: &BisectionOrder| {
            if let Some(probe) = order.probe.filter(|probe| shown.replace(*probe) != Some(*probe)) {
                note(format_args!("Probing in round {probe}"));
            }
            order.state.is_over()
        });
        let ended = match foreground.interruptible(ended).await {
            Err(Error::Interrupted) => {
                note(format_args!("Cancelling bisection {id}."));
                self.cancel_at(&route).await?
            }
            ended => ended?,
        };
        let reason = plain(&ended.reason.unwrap_or_default());
        ended.found.ok_or_else(|| match ended.state {
            BisectionState::Cancelled => Error::Interrupted,
            _ => Error::Outside(format!("bisection {id}: {reason}")),
        })
    }

    async fn cancel(&self, round: RoundNumber) -> Result<RoundState> {
        Ok(self.json::<Ended>(self.post(&format!("rounds/{round}/cancel"))).await?.state)
    }

    async fn report(&self, round: Which<'_>, format: Format, sanitize: bool) -> Result<Vec<u8>> {
        let request = match round {
            Which::Number(number) => self.get(&format!("rounds/{number}")),
            Which::Latest => self.get("rounds/latest"),
            Which::LatestOfCommit(name) => self.get("rounds/latest").query(&[("commit", name)]),
            Which::Imported { campaign, round } => {
                self.get("rounds/imported").query(&[("campaign", campaign), ("round", round)])
            }
        };
        self.bytes(request.query(&[("format", format)]).query(&[("sanitize", sanitize)])).await
    }

    async fn comparison(
        &self,
        round: RoundNumber,
        contenders: &[String],
        margin: Option<f64>,
    ) -> Result<HostComparison> {
        let request = self.get(&format!("rounds/{round}/comparison"));
        self.json(
            request.query(&[("contenders", contenders.join(","))]).query(&[("margin", margin)]),
        )
        .await
    }

    async fn accept(&self, scenario: &str) -> Result<()> {
        self.bytes(self.post(&format!("scenarios/{}/accept", segment(scenario)))).await.map(drop)
    }

    async fn accept_measure(&self, measure: &str, scenario: Option<&str>) -> Result<()> {
        let request = self.post(&format!("measures/{}/accept", segment(measure)));
        self.bytes(request.query(&[("scenario", scenario)])).await.map(drop)
    }

    async fn evidence(&self, prefix: &str) -> Result<Box<dyn Read + Send>> {
        let content = self.bytes(self.get(&format!("evidence/{}", segment(prefix)))).await?;
        Ok(Box::new(Cursor::new(content)))
    }

    async fn workspace(&self, attempt: AttemptId) -> Result<(Changes, Box<dyn Read + Send>)> {
        let changes = self.json(self.get(&format!("attempts/{attempt}/changes"))).await?;
        let pieces = self.stream(self.get(&format!("attempts/{attempt}/workspace"))).await?;
        let pieces =
            Box::pin(pieces.map_ok(Cursor::new).map_err(|error| io::Error::other(error.brief())));
        Ok((changes, Box::new(SyncIoBridge::new(StreamReader::new(pieces)))))
    }

    async fn export(&self, request: ExportRequest) -> Result<impl Stream<Item = Result<Vec<u8>>>> {
        self.stream(self.get("export").query(&request)).await
    }

    async fn sessions(&self, campaign: &str, limit: u32) -> Result<Vec<ListedSession>> {
        let (mut listed, mut cursor, limit) = (Vec::new(), Some(i64::MAX), limit as usize);
        while let Some(from) = cursor.filter(|_| listed.len() < limit) {
            let wanted = (limit - listed.len()).min(MAX_LIMIT.into());
            let request = self.get(&format!("sessions?limit={wanted}&cursor={from}"));
            let page: Sessions = self.json(request.query(&[("campaign", campaign)])).await?;
            listed.extend(page.sessions);
            cursor = page.next;
        }
        Ok(listed)
    }

    async fn session(&self, prefix: &str) -> Result<ListedSession> {
        self.json(self.get(&format!("sessions/{}", segment(prefix)))).await
    }

    /// Files are read here, so that no secret of this machine leaves it.
    async fn ingest(&self, ingest: Ingest) -> Result<Summary> {
        let is_chosen = ingest.given.campaign.is_some();
        let sent = ingest.run_through(async |file, document| {
            let request = self.post("imports").query(&Upload::of(file, &document, is_chosen));
            // The coordinator sees less of a broken report, so it may not name the first cause.
            let flaw = document.flaw();
            let chunks =
                document.packed.into_chunks().map_err(Error::io(format!("send {file}")))?;
            let request =
                request.body(Body::wrap_stream(stream::iter(chunks))).timeout(SEND_TIMEOUT);
            Ok(self.json_or_reason(request).await?.map_err(|reason| flaw.unwrap_or(reason)))
        });
        sent.await
    }

    async fn fleet(&self) -> Result<Fleet> {
        self.json(self.get("hosts")).await
    }

    async fn command_host(&self, host: &str, command: Command) -> Result<()> {
        self.bytes(self.post(&format!("hosts/{}/{command}", segment(host)))).await.map(drop)
    }

    async fn job_output(&self, job: JobId) -> Result<LiveOutput> {
        self.json(self.get(&format!("jobs/{job}/output"))).await
    }
}

/// A user's text, as one segment of a route.
fn segment(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}
