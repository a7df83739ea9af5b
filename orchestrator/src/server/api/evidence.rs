//! The route that gives evidence.

use std::io::{self, Read, Seek};

use aide::axum::{ApiRouter, routing::get_with};
use axum::{
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use muster_runner::runtime::blocking;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::io::ReaderStream;

use super::{Answer, ApiError, App, extract::Path, openapi::named};
use crate::ops;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Deserialize, JsonSchema)]
struct OfEvidence {
    /// All of it, or its start.
    digest: String,
}

pub(super) fn routes() -> ApiRouter<App> {
    let route = get_with(evidence, |operation| {
        (operation.with(named("get_evidence", "Stored content: a PNG, or else plain text")))
            .response_with::<200, String, _>(|mut response| {
                response.inner().content.insert("image/png".into(), Default::default());
                response
            })
    });
    ApiRouter::new().api_route("/api/v1/evidence/{digest}", route)
}

/// Anything but a picture is served as plain text, whatever it looks like.
async fn evidence(
    app: State<App>,
    Path(OfEvidence { digest }): Path<OfEvidence>,
) -> Answer<Response> {
    let mut packed = ops::evidence::find(&mut *app.coordinator.db().await?, &digest).await?;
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
    let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=3600")];
    Ok((headers, Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
        .into_response())
}
