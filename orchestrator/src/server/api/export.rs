//! The route that streams a row for each attempt.

use aide::transform::TransformOperation;
use axum::{
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;

use super::{Answer, App, extract::Query, openapi};
use crate::{
    ops::export::{self, ExportRequest},
    report::export::ExportFormat,
};

const JSON_LINES: &str = "application/jsonl";
const CSV: &str = "text/csv; charset=utf-8";

pub fn gives_rows(operation: TransformOperation) -> TransformOperation {
    openapi::gives(operation, &[JSON_LINES, CSV])
}

/// If the database fails on the way, the connection breaks, so that no part passes for the whole.
pub async fn get(app: State<App>, Query(request): Query<ExportRequest>) -> Answer<Response> {
    let kind = if request.format == ExportFormat::Csv { CSV } else { JSON_LINES };
    let rows = export::rows(app.pool().clone(), request).await?;
    let body = Body::from_stream(rows.map_err(|error| error.brief()));
    Ok(([(header::CONTENT_TYPE, kind)], body).into_response())
}
