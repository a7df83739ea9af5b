//! Sends the traces of ended rounds, apart from all other work.
//!
//! The database is the only queue, so nothing overflows, and what the collector has not taken
//! waits there for this coordinator or another.

use std::{mem, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use muster_protocol::prose;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use sqlx::{Connection, PgConnection, PgPool};
use tokio::time::sleep;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    collector::{Collector, Refusal},
    job,
    round::Trace,
    settings::Settings,
};
use crate::{
    engine::trouble::LastTrouble,
    store::{
        self, Db,
        traces::{self, Position, Unsent},
    },
};

const MAX_PAUSE: Duration = Duration::from_secs(30);
const MAX_AGE: Duration = Duration::from_hours(24);
const BATCH_SPANS: usize = 512;
const BATCH_BYTES: usize = 512 << 10;

/// A coordinator that stops still sends the rounds that ended less than this long ago.
const PARTING_AGE: Duration = Duration::from_mins(1);
/// How long it then waits for each answer.
const PARTING_PATIENCE: Duration = Duration::from_millis(1500);
/// How long it then waits in all.
const PARTING_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("the database failed: {0}")]
    Store(#[from] store::Error),
    #[error("{0}")]
    Collector(String),
}

type Result<T> = std::result::Result<T, Error>;

#[derive(Default)]
pub struct Exporter {
    parting: CancellationToken,
    task: TaskTracker,
}

impl Exporter {
    /// It does nothing if tracing is off.
    pub fn start(pool: &PgPool) -> Self {
        let this = Self::default();
        if let Some(settings) = Settings::of_process() {
            let work = Work { pool: pool.clone(), settings, parting: this.parting.clone() };
            this.task.spawn(async move {
                tokio::select! {
                    () = work.run() => {}
                    () = work.parted_for(PARTING_LIMIT) => warn("there was no time to send them all"),
                }
            });
        }
        this
    }

    pub async fn stop(&self) {
        self.parting.cancel();
        self.task.close();
        self.task.wait().await;
    }
}

struct Work {
    pool: PgPool,
    settings: &'static Settings,
    parting: CancellationToken,
}

#[derive(Default)]
struct Batch {
    spans: Vec<Span>,
    bytes: usize,
}

impl Work {
    async fn run(&self) {
        let backoff = ExponentialBuilder::new().with_max_delay(MAX_PAUSE).without_max_times();
        let (mut retries, mut trouble) = (backoff.build(), LastTrouble::default());
        loop {
            let is_last = self.parting.is_cancelled();
            if let Some(new) = trouble.update(self.send_all().await.err().map(|it| it.to_string()))
            {
                warn(new);
            }
            if is_last || (trouble.is_ongoing() && self.parting.is_cancelled()) {
                return;
            }
            if !trouble.is_ongoing() {
                retries = backoff.build();
            }
            let pause = retries.next().unwrap_or(MAX_PAUSE);
            self.parting.run_until_cancelled(sleep(pause)).await;
        }
    }

    async fn send_all(&self) -> Result<()> {
        let rounds = traces::unsent(&mut *self.pool.acquire().await?).await?;
        if rounds.is_empty() {
            return Ok(());
        }
        // Not one of the pool's, which a collector that hangs would keep from the rounds.
        let mut db = PgConnection::connect_with(&self.pool.connect_options()).await?;
        let collector = Collector::new(self.settings).map_err(Error::Collector)?;
        let mut sent = Ok(());
        for round in rounds {
            let Some(unsent) = traces::claim(&mut db, round).await? else { continue };
            if unsent.age > MAX_AGE {
                tracing::warn!("the trace of round {round} has waited for a day, and is dropped");
                traces::delete(&mut db, round).await?;
            } else if sent.is_ok() && !self.is_left_for_later(&unsent) {
                sent = self.send_round(&mut db, &collector, &unsent).await;
            }
            traces::release(&mut db).await?;
        }
        db.close().await.ok();
        sent
    }

    async fn send_round(&self, db: &mut Db, to: &Collector<'_>, unsent: &Unsent) -> Result<()> {
        let Unsent { round, id, sent, .. } = *unsent;
        let trace = Trace::load(db, round, id, self.settings.captures_content).await?;
        let mut jobs = traces::jobs(db, round, sent.job).await?.into_iter();

        let mut batch = Batch::default();
        let (mut job, mut spans) = (Position::ROUND, vec![trace.span.otlp.clone()]);
        loop {
            let positions = (1..).map(|spans| Position { job, spans });
            for (position, span) in positions.zip(spans).filter(|(position, _)| *position > sent) {
                batch.bytes += span.encoded_len();
                batch.spans.push(span);
                if batch.spans.len() >= BATCH_SPANS || batch.bytes >= BATCH_BYTES {
                    self.send_batch(to, unsent, mem::take(&mut batch)).await?;
                    traces::set_sent(db, round, position).await?;
                    if self.is_left_for_later(unsent) {
                        return Ok(());
                    }
                }
            }
            let Some(next) = jobs.next() else { break };
            job = next.id;
            spans = job::spans(db, &trace, &next).await?.into_iter().map(|it| it.otlp).collect();
        }
        if !batch.spans.is_empty() {
            self.send_batch(to, unsent, batch).await?;
        }
        Ok(traces::delete(db, round).await?)
    }

    async fn send_batch(&self, to: &Collector<'_>, unsent: &Unsent, batch: Batch) -> Result<()> {
        let answer = tokio::select! {
            biased;
            answer = to.send(batch.spans) => answer,
            () = self.parted_for(PARTING_PATIENCE) => Err("it did not answer in time".into()),
        };
        let failed = |cause| Error::Collector(format!("the collector failed: {cause}"));
        if let Some(Refusal { spans, cause }) = answer.map_err(failed)? {
            let spans = prose::count(spans, "span");
            tracing::warn!("the collector refused {spans} of round {}: {cause}", unsent.round);
        }
        Ok(())
    }

    fn is_left_for_later(&self, unsent: &Unsent) -> bool {
        self.parting.is_cancelled() && unsent.age > PARTING_AGE
    }

    async fn parted_for(&self, time: Duration) {
        self.parting.cancelled().await;
        sleep(time).await;
    }
}

fn warn(cause: &str) {
    tracing::warn!("traces are kept for a later try: {cause}");
}
