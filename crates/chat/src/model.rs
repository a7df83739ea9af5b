//! Asks a model for its next reply, through the failures that pass.

use std::{collections::HashSet, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use muster_protocol::prose;
use muster_transcript::is_context_overflow;
use reqwest::{
    Client, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderValue, RETRY_AFTER},
};
use serde_json::Value;
use tokio::time::timeout;

use crate::{Error, Message, Reply, Tool, http, stream, wire};

const ROUTE: &str = "/chat/completions";

/// A small machine can take many minutes over a long prompt and a long reply.
const REPLY_TIMEOUT: Duration = Duration::from_mins(30);

const FIRST_PAUSE: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// A server that answers may be busy or loading its model. One that does not is most likely off.
const TRIES_IF_BUSY: u32 = 7;
const TRIES_IF_UNREACHABLE: u32 = 3;

const MAX_COMPLAINT_BYTES: usize = 64 << 10;
const MAX_COMPLAINT_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct Model {
    http: Client,
    endpoint: String,
    /// For messages, so without a password.
    origin: String,
    name: String,
    authorization: Option<HeaderValue>,
    max_tokens: Option<u32>,
    first_pause: Duration,
}

/// Why one request gave no reply.
pub(crate) enum Failure {
    Passing { what: String, tries: u32, pause: Option<Duration> },
    Lasting(Error),
}

impl Model {
    /// `url` is what precedes `/chat/completions`. With no path, that is `/v1`.
    pub fn new(url: &str, name: &str, token: Option<&str>) -> Result<Self, Error> {
        let base = http::base_url(url).map_err(|cause| {
            Error::Address(format!("the model's url is {url:?}, but {cause}; correct it"))
        })?;
        let http = http::client(&base).map_err(|error| {
            Error::Address(format!("no connection can be set up: {}", http::root_cause(&error)))
        })?;
        Ok(Self {
            http,
            endpoint: endpoint(&base),
            origin: base.origin().ascii_serialization(),
            name: name.to_owned(),
            authorization: token.map(bearer).transpose()?,
            max_tokens: None,
            first_pause: FIRST_PAUSE,
        })
    }

    /// The most tokens in one reply.
    pub fn with_max_tokens(self, max_tokens: u32) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    /// The least pause before the first retry. Each later one is twice as long.
    pub fn with_first_pause(self, first_pause: Duration) -> Self {
        Self { first_pause, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// With no `tools`, the model is offered none.
    pub async fn complete(&self, messages: &[Message], tools: &[Tool]) -> Result<Reply, Error> {
        let request = wire::request(&self.name, self.max_tokens, messages, tools);
        let ask = || async {
            timeout(REPLY_TIMEOUT, self.ask(&request)).await.map_err(|_| {
                let limit = humantime::format_duration(REPLY_TIMEOUT);
                Error::Unavailable(format!("at {} gave no reply in {limit}", self.origin))
            })?
        };
        // The jitter keeps jobs that share a server from coming back together.
        let backoff = ExponentialBuilder::new().with_min_delay(self.first_pause).with_jitter();
        let mut tried = 0;
        let asked = ask.retry(backoff.without_max_times()).adjust(|failure, backoff| {
            tried += 1;
            let Failure::Passing { tries, pause, .. } = failure else { return None };
            Some(pause.or(backoff).filter(|_| tried < *tries)?.min(LONGEST_PAUSE))
        });
        match asked.await {
            Ok(reply) => Ok(with_unique_ids(reply, messages)),
            Err(Failure::Lasting(error)) => Err(error),
            Err(Failure::Passing { what, .. }) => {
                Err(Error::Unavailable(format!("at {} {what}, {tried} times", self.origin)))
            }
        }
    }

    async fn ask(&self, body: &Value) -> Result<Reply, Failure> {
        let mut request = self.http.post(&self.endpoint).json(body);
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let response = request.send().await.map_err(|error| Failure::Passing {
            what: format!("could not be reached ({})", http::root_cause(&error)),
            tries: TRIES_IF_UNREACHABLE,
            pause: None,
        })?;
        if response.status().is_success() {
            stream::read(response).await
        } else {
            Err(self.refusal(response).await)
        }
    }

    async fn refusal(&self, response: Response) -> Failure {
        let status = response.status();
        let asked_pause = (response.headers().get(RETRY_AFTER))
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let body = http::body(response, MAX_COMPLAINT_BYTES).await.unwrap_or_default();
        let words = serde_json::from_slice(&body)
            .map_or_else(|_| String::from_utf8_lossy(&body).into(), |json| wire::complaint(&json));

        match Failure::reported(&format!("answered {status}"), &words) {
            Failure::Passing { what, tries, .. } if http::is_transient(status) => {
                Failure::Passing { what, tries, pause: asked_pause }
            }
            Failure::Passing { what, .. } => {
                Error::Refused(format!("at {} {what}; {}", self.origin, remedy(status))).into()
            }
            overflow @ Failure::Lasting(_) => overflow,
        }
    }
}

impl Failure {
    /// `what` follows "the model server".
    pub fn passing(what: impl Into<String>) -> Self {
        Self::Passing { what: what.into(), tries: TRIES_IF_BUSY, pause: None }
    }

    /// Servers give an overflow all sorts of statuses, so only its words tell it apart.
    pub fn reported(what: &str, words: &str) -> Self {
        let quoted = prose::excerpt(words, MAX_COMPLAINT_CHARS);
        if is_context_overflow(words) {
            Error::ContextOverflow(quoted).into()
        } else if quoted.is_empty() {
            Self::passing(what)
        } else {
            Self::passing(format!("{what} ({quoted})"))
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

fn endpoint(base: &Url) -> String {
    match base.path().trim_end_matches('/') {
        "" => http::endpoint(base, &format!("/v1{ROUTE}")),
        path if path.ends_with(ROUTE) => http::endpoint(base, ""),
        _ => http::endpoint(base, ROUTE),
    }
}

fn bearer(token: &str) -> Result<HeaderValue, Error> {
    let mut header = HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| {
        Error::Address("the model's token has a control character; copy it again".to_owned())
    })?;
    header.set_sensitive(true);
    Ok(header)
}

fn remedy(status: StatusCode) -> &'static str {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            "give it a token_env whose variable holds the server's key"
        }
        StatusCode::BAD_REQUEST => "check the model's name, and that the server allows tools",
        _ => "check the url and the model's name",
    }
}

/// Some servers send no ids, and some number each reply's calls from nought. A log that had two
/// calls under one id would lose one of them.
fn with_unique_ids(mut reply: Reply, earlier: &[Message]) -> Reply {
    let mut taken: HashSet<String> =
        earlier.iter().flat_map(Message::calls).map(|call| call.id.clone()).collect();
    for call in &mut reply.calls {
        while call.id.is_empty() || !taken.insert(call.id.clone()) {
            // Mistral's chat template takes only nine letters and digits.
            call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
        }
    }
    reply
}
