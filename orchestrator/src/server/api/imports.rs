//! The route that ingests a file.

use axum::{Json, extract::State, http::StatusCode};
use muster_runner::runtime::blocking;
use tokio::sync::Semaphore;

use super::{Answer, ApiError, App, extract::Query, receiving::Received};
use crate::ops::ingest::{self, Arrival, Stored, Upload};

/// Files are stored one at a time, so more than one to read meanwhile would only take memory and
/// the connections that runners need.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

pub async fn import(
    app: State<App>,
    Query(upload): Query<Upload>,
    Received(content): Received,
) -> Answer<Json<Stored>> {
    let unusable =
        |reason| ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "unusable_file", reason);
    let config = app.config()?;
    let _permit = AT_ONCE.acquire().await;
    let (document, upload) = blocking(move || (upload.read(content.path(), &config), upload)).await;
    let document = document.map_err(ApiError::unavailable)?.map_err(unusable)?;
    let arrival = Arrival { is_campaign_chosen: upload.separate, is_sent: true };
    let mut db = app.coordinator.db().await?;
    let kept = ingest::keep(&mut db, &upload.file, document, arrival).await?;
    kept.map(Json).map_err(unusable)
}
