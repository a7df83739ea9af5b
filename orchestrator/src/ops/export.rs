//! Streams a row for each attempt.

use std::time::Duration;

use clap::Args;
use futures_util::{Stream, StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::{Error, Result};
use crate::{
    report::export::{Encoder, ExportFormat, Row},
    store::export::{self, Span},
};

/// Only so many are ever in memory, and no connection is held while a slow reader takes them.
const PAGE_ROWS: i64 = 2000;

/// As the flags of `muster export`.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExportRequest {
    /// JSON Lines, or CSV with a header
    #[arg(long, value_enum, default_value_t)]
    pub format: ExportFormat,
    /// Only attempts that are younger than this, such as 7d
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub since: Option<Duration>,
}

/// Each item is some whole lines.
pub async fn rows(
    pool: PgPool,
    ExportRequest { format, since }: ExportRequest,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let mut db = pool.acquire().await?;
    let span = Span::until_now(&mut db, since).await?;
    let encoder = match format {
        ExportFormat::Jsonl => Encoder::Jsonl,
        ExportFormat::Csv => {
            Encoder::csv(span.label_names(&mut db).await?, span.measure_names(&mut db).await?)
        }
    };
    let header = encoder.header().map_err(Error::io("write the header"));
    let pages = stream::try_unfold(Pages { pool, span, encoder, after: 0 }, Pages::next);
    Ok(stream::iter([header]).chain(pages))
}

struct Pages {
    pool: PgPool,
    span: Span,
    encoder: Encoder,
    /// The last attempt so far.
    after: i64,
}

impl Pages {
    async fn next(self) -> Result<Option<(Vec<u8>, Self)>> {
        let mut db = self.pool.acquire().await?;
        let stored = self.span.rows(&mut db, self.after, PAGE_ROWS).await?;
        let Some(after) = stored.last().map(|last| last.attempt) else { return Ok(None) };
        let mut rounds = Vec::from_iter(stored.iter().map(|row| row.round));
        rounds.dedup();
        let labels = export::labels(&mut db, &rounds).await?;

        let rows = stored.into_iter().map(|row| {
            let labels = labels.get(&(row.round, row.host.clone()));
            Row::new(row, labels)
        });
        let lines = self.encoder.encode(rows).map_err(Error::io("write a row"))?;
        Ok(Some((lines, Self { after, ..self })))
    }
}
