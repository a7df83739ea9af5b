//! Reads a chat completion, streamed or in one piece.

use std::pin::pin;

use futures_util::TryStreamExt;
use muster_transcript::Tokens;
use reqwest::{Response, header::CONTENT_TYPE};
use serde_json::Value;

use crate::{
    Draft, Error, Finish, Reply, http,
    model::Failure,
    sse,
    wire::{self, Chunk},
};

pub(crate) async fn read(response: Response) -> Result<Reply, Failure> {
    let content_type = response.headers().get(CONTENT_TYPE);
    let streams =
        content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    let mut parts = Parts::default();
    if streams {
        parts.follow(response).await?;
    } else {
        let body = http::body(response, sse::MAX_BYTES).await;
        parts.add(&body.map_err(|error| broke(http::root_cause(&error)))?)?;
    }
    parts.finish()
}

fn broke(cause: String) -> Failure {
    Failure::passing(format!("broke off its answer ({cause})"))
}

#[derive(Default)]
struct Parts {
    draft: Draft,
    has_choice: bool,
    finish_reason: Option<String>,
    was_last_delta_empty: bool,
}

impl Parts {
    async fn follow(&mut self, response: Response) -> Result<(), Failure> {
        let mut events = pin!(sse::data(sse::chunks(response, None)));
        while let Some(data) = events.try_next().await.map_err(broke)? {
            if data == "[DONE]" {
                return Ok(());
            }
            self.add(data.as_bytes())?;
        }
        // Not every server sends `[DONE]`, but a reply with neither ending may be only a part.
        match self.finish_reason {
            Some(_) => Ok(()),
            None if self.was_last_delta_empty => Err(Failure::Swallowed),
            None => Err(Failure::passing("ended its answer before it was complete")),
        }
    }

    fn add(&mut self, json: &[u8]) -> Result<(), Failure> {
        let chunk: Chunk =
            serde_json::from_slice(json).map_err(|error| Error::Garbled(error.to_string()))?;
        if let Some(error) = chunk.error {
            return Err(Failure::reported("reported an error", &wire::complaint(&error)));
        }
        if let Some(usage) = chunk.usage {
            self.draft.reply.tokens = Tokens {
                input: usage.prompt_tokens.unwrap_or(0),
                cached: usage.prompt_tokens_details.and_then(|d| d.cached_tokens).unwrap_or(0),
                output: usage.completion_tokens.unwrap_or(0),
            };
        }
        let named = |name: &Value| name.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let Reply { model, fingerprint, .. } = &mut self.draft.reply;
        *model = model.take().or_else(|| named(&chunk.model));
        *fingerprint = fingerprint.take().or_else(|| named(&chunk.system_fingerprint));

        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        self.has_choice = true;
        self.finish_reason = choice.finish_reason.or(self.finish_reason.take());
        let delta = choice.delta.or(choice.message).unwrap_or_default();
        self.was_last_delta_empty = delta.is_empty();
        Ok(self.draft.add(delta)?)
    }

    fn finish(self) -> Result<Reply, Failure> {
        if !self.has_choice {
            return Err(Error::Garbled("it has no choices".to_owned()).into());
        }
        let finish = match self.finish_reason.as_deref() {
            Some("length") => Finish::Length,
            _ if self.draft.reply.calls.is_empty() => Finish::Stop,
            _ => Finish::ToolCalls,
        };
        Ok(Reply { finish, ..self.draft.reply })
    }
}
