//! The route that gives evidence.

use std::io::{self, Read, Seek};

use axum::{
    Router,
    body::Body,
    extract::{Path, State},
    http::header,
    response::IntoResponse,
    routing::get,
};
use muster_protocol::Digest;
use tokio_util::io::ReaderStream;

use super::{ApiError, App, InPath};
use crate::{
    blocking,
    store::{self, blobs},
};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub(super) fn routes() -> Router<App> {
    Router::new().route("/api/v1/evidence/{digest}", get(evidence))
}

/// Anything but a picture is served as plain text, whatever it looks like.
async fn evidence(
    State(app): State<App>,
    digest: InPath<Digest>,
) -> Result<impl IntoResponse, ApiError> {
    let Path(digest) = digest?;
    let mut packed = match blobs::get(&mut *app.coordinator.db().await?, digest).await {
        Err(store::Error::RowNotFound) => {
            return Err(ApiError::not_found("there is no such evidence, or it has been pruned"));
        }
        other => other?,
    };
    let unpack = move || -> io::Result<_> {
        let (mut file, mut start) = (tempfile::tempfile()?, Vec::new());
        io::copy(&mut packed.plain()?, &mut file)?;
        file.rewind()?;
        (&file).take(PNG_SIGNATURE.len() as u64).read_to_end(&mut start)?;
        file.rewind()?;
        Ok((file, start == PNG_SIGNATURE))
    };
    let (file, is_png) = blocking(unpack).await.map_err(ApiError::unavailable)?;
    let kind = if is_png { "image/png" } else { "text/plain; charset=utf-8" };
    Ok((
        [(header::CONTENT_TYPE, kind)],
        Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))),
    ))
}
