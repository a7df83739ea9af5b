//! The route that gives evidence.

use std::io::{self, Read, Seek};

use aide::transform::TransformOperation;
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

use super::{Answer, ApiError, App, extract::Path};
use crate::ops;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Deserialize, JsonSchema)]
pub struct OfEvidence {
    /// All of it, or its start.
    digest: String,
}

pub fn gives_content(operation: TransformOperation) -> TransformOperation {
    operation.response_with::<200, String, _>(|mut response| {
        response.inner().content.insert("image/png".into(), Default::default());
        response
    })
}

/// Anything but a picture is served as plain text, whatever it looks like.
pub async fn get(app: State<App>, Path(of): Path<OfEvidence>) -> Answer<Response> {
    let mut packed = ops::evidence::find(&mut *app.coordinator.db().await?, &of.digest).await?;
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
    let body = Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file)));
    Ok((headers, body).into_response())
}
