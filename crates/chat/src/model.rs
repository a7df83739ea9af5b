//! Asks a model for its next reply, through the failures that pass.

use std::{collections::HashSet, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use humantime::format_duration;
use muster_protocol::prose;
use muster_transcript::Trouble;
use reqwest::{
    Client, RequestBuilder, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderValue, RETRY_AFTER},
};
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Error, Message, Reply, Tool, ToolCall, http, stream, wire};

const ROUTE: &str = "/chat/completions";

/// A small machine can take many minutes over a long prompt and a long reply.
const REPLY_TIMEOUT: Duration = Duration::from_mins(30);
const ASIDE_TIMEOUT: Duration = Duration::from_secs(5);

const FIRST_PAUSE: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

const LOADING_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_LOADING: Duration = Duration::from_mins(10);

/// A server that answers may be busy. One that does not is most likely off.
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
    settings: Map<String, Value>,
    first_pause: Duration,
    max_loading: Duration,
}

/// Why one request gave no reply.
pub(crate) enum Failure {
    Passing {
        what: String,
        tries: u32,
        pause: Option<Duration>,
    },
    /// In these words, the server says that it is loading the model.
    Loading(String),
    /// The stream ended on an empty chunk, which is what Ollama makes of an error in mid-stream.
    Swallowed,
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
            settings: Map::new(),
            first_pause: FIRST_PAUSE,
            max_loading: LONGEST_LOADING,
        })
    }

    /// The most tokens in one reply.
    pub fn with_max_tokens(self, max_tokens: u32) -> Self {
        self.with_settings([("max_tokens".to_owned(), max_tokens.into())])
    }

    /// More fields for each request, such as `temperature`.
    pub fn with_settings(mut self, settings: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// How long to wait for a server that is loading the model.
    pub fn with_max_loading(self, max_loading: Duration) -> Self {
        Self { max_loading, ..self }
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
        self.complete_by(messages, tools, &mut (Instant::now() + 2 * REPLY_TIMEOUT)).await
    }

    /// Only the request that gives the reply is held to the `deadline`, which is moved by the time
    /// that the server spends loading or failing.
    pub async fn complete_by(
        &self,
        messages: &[Message],
        tools: &[Tool],
        deadline: &mut Instant,
    ) -> Result<Reply, Error> {
        let mut request = wire::request(&self.name, &self.settings, messages, tools);
        let unavailable = |what: String| Error::Unavailable(format!("at {} {what}", self.origin));
        // The jitter keeps jobs that share a server from coming back together.
        let backoff = ExponentialBuilder::new().with_min_delay(self.first_pause).with_jitter();
        let (mut pauses, mut tried, first) =
            (backoff.without_max_times().build(), 0, Instant::now());
        loop {
            let began = Instant::now();
            let asked = timeout_at(*deadline, timeout(REPLY_TIMEOUT, self.ask(&request))).await;
            let asked = asked.map_err(|_| Error::TimedOut)?.map_err(|_| {
                unavailable(format!("gave no reply in {}", format_duration(REPLY_TIMEOUT)))
            })?;
            match asked {
                Ok(reply) => return Ok(with_unique_ids(reply, messages)),
                Err(Failure::Lasting(error)) => return Err(error),
                Err(Failure::Loading(what)) if first.elapsed() >= self.max_loading => {
                    return Err(unavailable(format!(
                        "{what} for {}",
                        format_duration(self.max_loading)
                    )));
                }
                Err(Failure::Loading(_)) => sleep(LOADING_PAUSE).await,
                // An answer in one piece has the error's words.
                Err(Failure::Swallowed) if request["stream"] == true => {
                    wire::unstreamed(&mut request);
                }
                Err(Failure::Swallowed) => {
                    let words = "it ended its answer with an empty chunk, twice";
                    return Err(Error::UnparsableCall(words.to_owned()));
                }
                Err(Failure::Passing { what, tries, pause }) => {
                    tried += 1;
                    if tried >= tries {
                        return Err(unavailable(format!("{what}, {tried} times")));
                    }
                    sleep(pause.or(pauses.next()).unwrap_or_default().min(LONGEST_PAUSE)).await;
                }
            }
            *deadline += began.elapsed();
        }
    }

    /// Asks for something beside the API, whose routes are under `/v1`.
    pub(crate) async fn get_beside(&self, route: &str) -> Option<Value> {
        let base = self.endpoint.strip_suffix(ROUTE)?.strip_suffix("/v1")?;
        let request = self.authorized(self.http.get(format!("{base}{route}")));
        let response = request.timeout(ASIDE_TIMEOUT).send().await.ok()?.error_for_status().ok()?;
        serde_json::from_slice(&http::body(response, MAX_COMPLAINT_BYTES).await.ok()?).ok()
    }

    fn authorized(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.authorization {
            Some(authorization) => request.header(AUTHORIZATION, authorization),
            None => request,
        }
    }

    async fn ask(&self, body: &Value) -> Result<Reply, Failure> {
        let request = self.authorized(self.http.post(&self.endpoint).json(body));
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
        let words = wire::complaint_in(&body);
        let is_loading =
            status == StatusCode::SERVICE_UNAVAILABLE && words.to_lowercase().contains("loading");

        match Failure::reported(&format!("answered {status}"), &words) {
            Failure::Passing { what, .. } if is_loading => Failure::Loading(what),
            Failure::Passing { what, tries, .. } if http::is_transient(status) => {
                Failure::Passing { what, tries, pause: asked_pause }
            }
            Failure::Passing { what, .. } => {
                Error::Refused(format!("at {} {what}; {}", self.origin, remedy(status))).into()
            }
            other => other,
        }
    }
}

impl Failure {
    /// `what` follows "the model server".
    pub fn passing(what: impl Into<String>) -> Self {
        Self::Passing { what: what.into(), tries: TRIES_IF_BUSY, pause: None }
    }

    pub fn reported(what: &str, words: &str) -> Self {
        let quoted = prose::excerpt(words, MAX_COMPLAINT_CHARS);
        match Trouble::of(&format!("{what} {words}")) {
            Trouble::Overflow => Error::ContextOverflow(quoted).into(),
            Trouble::UnparsableCall => Error::UnparsableCall(quoted).into(),
            Trouble::Server | Trouble::OutputLimit if quoted.is_empty() => Self::passing(what),
            Trouble::Server | Trouble::OutputLimit => Self::passing(format!("{what} ({quoted})")),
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
            call.id = ToolCall::new_id();
        }
    }
    reply
}
