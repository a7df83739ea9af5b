//! One streamed chat completion from OpenClaw's gateway.

use std::{io, pin::pin};

use futures_util::StreamExt;
use muster_chat::http;
use reqwest::{Client, Response, StatusCode, Url};
use serde::Deserialize;
use serde_json::json;
use sse_stream::SseByteStream;

use crate::setback::{OrError, Setback};

const ROUTE: &str = "/v1/chat/completions";
const SESSION_HEADER: &str = "x-openclaw-session-key";
const MAX_STREAM_BYTES: usize = 64 << 20;
const MAX_REFUSAL_BYTES: usize = 64 << 10;

pub struct Gateway {
    http: Client,
    base: Url,
    token: Option<String>,
}

pub enum Trouble {
    /// The gateway did not take the prompt.
    NotBegun(String),
    /// The stream stopped short.
    Broken(String),
    /// An error that the gateway sent in the stream, in its own words.
    Reported(String),
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    choices: Vec<Choice>,
    error: Option<EventError>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
}

#[derive(Deserialize)]
struct EventError {
    message: String,
}

impl Gateway {
    pub fn new(url: &str, token: Option<String>) -> Result<Self, Setback> {
        let base = http::base_url(url).or_error(format_args!("the agent's url is {url:?}"))?;
        let http = http::client(&base).map_err(|error| http::root_cause(&error));
        Ok(Self { http: http.or_error("cannot set up a connection")?, base, token })
    }

    /// Adds to `text` as it arrives, so that a turn cut short keeps what it had said.
    pub async fn ask(
        &self,
        agent_id: &str,
        session_key: &str,
        prompt: &str,
        text: &mut String,
    ) -> Result<(), Trouble> {
        let body = json!({
            "model": format!("openclaw/{agent_id}"),
            "stream": true,
            "messages": [{"role": "user", "content": prompt}],
        });
        let mut request = self.http.post(http::endpoint(&self.base, ROUTE)).json(&body);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let sent = request.header(SESSION_HEADER, session_key).send().await;
        let response = sent.map_err(|error| {
            Trouble::NotBegun(format!(
                "OpenClaw's gateway at {} cannot be reached: {}; start it, or correct the agent's \
                 url",
                self.base,
                http::root_cause(&error),
            ))
        })?;
        if !response.status().is_success() {
            return Err(Trouble::NotBegun(refusal(response).await));
        }
        read_stream(response, text).await
    }
}

async fn refusal(response: Response) -> String {
    let status = response.status();
    let body = http::body(response, MAX_REFUSAL_BYTES).await.unwrap_or_default();
    let error = serde_json::from_slice::<Event>(&body).ok().and_then(|event| event.error);
    let detail = error.map(|error| format!(" ({})", error.message)).unwrap_or_default();
    let remedy = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            "give the agent a token_env whose variable holds OpenClaw's gateway.auth.token"
        }
        StatusCode::NOT_FOUND => {
            "check the agent's url, and that OpenClaw's config has \
             gateway.http.endpoints.chatCompletions.enabled"
        }
        StatusCode::BAD_REQUEST => "check the agent's agent_id",
        _ => "see the gateway's log",
    };
    format!("OpenClaw's gateway answered {status}{detail}; {remedy}")
}

async fn read_stream(response: Response, text: &mut String) -> Result<(), Trouble> {
    let broken = |cause: &str| {
        Trouble::Broken(format!(
            "the stream from OpenClaw's gateway broke off: {cause}; see the gateway's log"
        ))
    };
    let mut size = 0;
    let bytes = response.bytes_stream().map(|chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(http::root_cause(&error)))?;
        size += chunk.len();
        if size > MAX_STREAM_BYTES {
            let limit = MAX_STREAM_BYTES >> 20;
            return Err(io::Error::other(format!("it passed the limit of {limit} MiB")));
        }
        Ok(chunk)
    });

    let mut events = pin!(SseByteStream::new(bytes));
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| broken(&http::root_cause(&error)))?;
        let event: Event = match event.data.as_deref().map(str::trim) {
            None | Some("") => continue,
            Some("[DONE]") => return Ok(()),
            Some(data) => serde_json::from_str(data)
                .map_err(|error| broken(&format!("an event could not be read ({error})")))?,
        };
        if let Some(error) = event.error {
            return Err(Trouble::Reported(error.message));
        }
        text.extend(event.choices.into_iter().filter_map(|choice| choice.delta?.content));
    }
    Err(broken("it ended before [DONE]"))
}
