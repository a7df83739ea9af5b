//! Reads the server-sent events in which a chat completion is streamed. An error is its cause.

use std::{io, time::Duration};

use futures_util::{Stream, StreamExt, TryStreamExt, future, stream};
use reqwest::Response;
use sse_stream::SseByteStream;
use tokio::time::timeout;
use tokio_util::bytes::Bytes;

use crate::http;

pub(crate) const MAX_BYTES: usize = 64 << 20;

/// Any byte ends a silence, even one of a comment.
pub fn chunks(
    response: Response,
    max_silence: Option<Duration>,
) -> impl Stream<Item = Result<Bytes, String>> {
    stream::try_unfold((response, 0), move |(mut response, size)| async move {
        let chunk = match max_silence {
            None => response.chunk().await,
            Some(limit) => timeout(limit, response.chunk()).await.map_err(|_| silent(limit))?,
        };
        let chunk = chunk.map_err(|error| http::root_cause(&error))?;
        let size = size + chunk.as_ref().map_or(0, Bytes::len);
        if size > MAX_BYTES {
            return Err(format!("it passed the limit of {} MiB", MAX_BYTES >> 20));
        }
        Ok(chunk.map(|chunk| (chunk, (response, size))))
    })
}

/// The trimmed data of each event that has any.
pub fn data(
    chunks: impl Stream<Item = Result<Bytes, String>>,
) -> impl Stream<Item = Result<String, String>> {
    SseByteStream::new(chunks.map(|chunk| chunk.map_err(io::Error::other)))
        .map_err(|error| http::root_cause(&error))
        .map_ok(|event| event.data.unwrap_or_default().trim().to_owned())
        .try_filter(|data| future::ready(!data.is_empty()))
}

pub fn silent(limit: Duration) -> String {
    format!("it was silent for {}", humantime::format_duration(limit))
}
