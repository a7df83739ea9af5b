//! Reads an agent's turn from the server-sent events of a chat completion.

use std::{io, pin::pin, time::Duration};

use futures_util::{Stream, StreamExt, stream};
use muster_chat::http;
use reqwest::Response;
use serde::Deserialize;
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::timeout;
use tokio_util::bytes::Bytes;

const MAX_STREAM_BYTES: usize = 64 << 20;

/// It grows as events arrive, so that a turn cut short keeps what it had said.
#[derive(Default)]
pub struct Completion {
    pub text: String,
    /// What an ODS Portal itself makes of the turn.
    pub outcome: Option<String>,
}

/// Why a stream did not reach `[DONE]`.
pub enum Cut {
    /// It stopped short, for this cause.
    Broken(String),
    /// The server sent an error, in these words.
    Reported(String),
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    choices: Vec<Choice>,
    error: Option<Value>,
    #[serde(default)]
    pixel_outcome: Value,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
}

impl Completion {
    /// Any byte ends a silence, even one of a comment.
    pub async fn follow(
        &mut self,
        response: Response,
        max_silence: Option<Duration>,
    ) -> Result<(), Cut> {
        let chunks = stream::try_unfold((response, 0), move |(mut response, size)| async move {
            let chunk = match max_silence {
                None => response.chunk().await,
                Some(limit) => timeout(limit, response.chunk()).await.map_err(|_| silent(limit))?,
            };
            let chunk = chunk.map_err(|error| http::root_cause(&error))?;
            let size = size + chunk.as_ref().map_or(0, Bytes::len);
            if size > MAX_STREAM_BYTES {
                return Err(format!("it passed the limit of {} MiB", MAX_STREAM_BYTES >> 20));
            }
            Ok(chunk.map(|chunk| (chunk, (response, size))))
        });
        self.read(chunks).await
    }

    /// Starts over, from a stored copy of the whole stream.
    pub async fn replay(&mut self, events: String) -> Result<(), Cut> {
        *self = Self::default();
        self.read(stream::iter([Ok(Bytes::from(events + "\n\n"))])).await
    }

    async fn read(&mut self, chunks: impl Stream<Item = Result<Bytes, String>>) -> Result<(), Cut> {
        let mut events = pin!(SseByteStream::new(chunks.map(|it| it.map_err(io::Error::other))));
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| Cut::Broken(http::root_cause(&error)))?;
            let event: Event = match event.data.as_deref().map(str::trim) {
                None | Some("") => continue,
                Some("[DONE]") => return Ok(()),
                Some(data) => serde_json::from_str(data).map_err(|error| {
                    Cut::Broken(format!("an event could not be read ({error})"))
                })?,
            };
            if let Some(error) = event.error {
                return Err(Cut::Reported(complaint(&error)));
            }
            self.text.extend(event.choices.into_iter().filter_map(|choice| choice.delta?.content));
            if let Some(status) = event.pixel_outcome["status"].as_str() {
                self.outcome = Some(status.to_owned());
            }
        }
        Err(Cut::Broken("it ended before [DONE]".to_owned()))
    }
}

pub fn silent(limit: Duration) -> String {
    format!("it was silent for {}", humantime::format_duration(limit))
}

/// The words of an error, which may have no more than a code.
pub fn complaint(error: &Value) -> String {
    let words = [error, &error["message"], &error["code"]].into_iter().find_map(Value::as_str);
    words.map_or_else(|| error.to_string(), str::to_owned)
}
