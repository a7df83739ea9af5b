//! Reads an agent's turn from the server-sent events of a chat completion.

use std::{pin::pin, time::Duration};

use futures_util::{Stream, TryStreamExt, stream};
use muster_chat::sse;
use reqwest::Response;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::bytes::Bytes;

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
    pub async fn follow(
        &mut self,
        response: Response,
        max_silence: Option<Duration>,
    ) -> Result<(), Cut> {
        self.read(sse::chunks(response, max_silence)).await
    }

    /// Starts over, from a stored copy of the whole stream.
    pub async fn replay(&mut self, events: String) -> Result<(), Cut> {
        *self = Self::default();
        self.read(stream::iter([Ok(Bytes::from(events + "\n\n"))])).await
    }

    async fn read(&mut self, chunks: impl Stream<Item = Result<Bytes, String>>) -> Result<(), Cut> {
        let mut events = pin!(sse::data(chunks));
        while let Some(data) = events.try_next().await.map_err(Cut::Broken)? {
            if data == "[DONE]" {
                return Ok(());
            }
            let event: Event = serde_json::from_str(&data)
                .map_err(|error| Cut::Broken(format!("an event could not be read ({error})")))?;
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

/// The words of an error, which may have no more than a code.
pub fn complaint(error: &Value) -> String {
    let words = [error, &error["message"], &error["code"]].into_iter().find_map(Value::as_str);
    words.map_or_else(|| error.to_string(), str::to_owned)
}
