//! The HTTP client for a coordinator elsewhere.

use std::{env, mem, time::Duration};

use futures_util::{Stream, TryStreamExt};
use muster_chat::{
    http,
    trust::{self, Fingerprint, Trust},
};
use muster_protocol::{prose::plain, wire::Refusal};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::{
    cli::{output::warn, progress},
    model::config::Mistake,
    ops::{Error, Result},
};

/// Starting a round may take a fetch of the repository.
const TIMEOUT: Duration = Duration::from_mins(10);
const STREAM_TIMEOUT: Duration = Duration::from_hours(24);
const POLL: Duration = Duration::from_secs(1);
const MAX_POLL: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 1 << 30;

pub struct Remote {
    client: Client,
    pub(super) base: Url,
    token: Option<String>,
}

impl Remote {
    pub fn new(url: &str) -> Result<Self> {
        let base = http::base_url(url).map_err(|cause| {
            let message = format!("--url is unusable: {cause}");
            Mistake::new(message, "give the address of `muster serve`")
        })?;
        let ca_file = env::var_os("MUSTER_CA_FILE").filter(|file| !file.is_empty());
        let client = (Fingerprint::from_environment().transpose())
            .and_then(|pin| Trust::new(pin, ca_file.map(Into::into)).client(&base))
            .map_err(|cause| Mistake::new(cause, "check MUSTER_FINGERPRINT and MUSTER_CA_FILE"))?;
        let token = env::var("MUSTER_TOKEN").ok().map(|token| token.trim().to_owned());
        if token.as_ref().is_some_and(|token| token.contains(char::is_control)) {
            return Err(Mistake::new("MUSTER_TOKEN has a line break in it", "copy it again").into());
        }
        Ok(Self { client, base, token: token.filter(|token| !token.is_empty()) })
    }

    pub(super) fn get(&self, route: &str) -> RequestBuilder {
        self.request(Method::GET, route)
    }

    pub(super) fn post(&self, route: &str) -> RequestBuilder {
        self.request(Method::POST, route)
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = http::endpoint(&self.base, &format!("/api/v1/{route}"));
        let request = self.client.request(method, url).timeout(TIMEOUT);
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub(super) async fn bytes(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        let (status, body) = self.send(request).await?;
        if status.is_success() { Ok(body) } else { Err(self.refusal(status, &body)) }
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.parse(&self.bytes(request).await?)
    }

    /// For an answer of any size, which its reader may be slow to take.
    pub(super) async fn stream(
        &self,
        request: RequestBuilder,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let base = self.base.clone();
        let unanswered = move |error| unanswered(&base, &error);
        let answer = request.timeout(STREAM_TIMEOUT).send().await.map_err(&unanswered)?;
        let status = answer.status();
        if !status.is_success() {
            let body = http::body(answer, MAX_ANSWER_BYTES).await.map_err(unanswered)?;
            return Err(self.refusal(status, &body));
        }
        Ok(answer.bytes_stream().map_ok(Vec::from).map_err(unanswered))
    }

    /// The inner error is why this request's body is refused, though another's might be taken.
    pub(super) async fn json_or_reason<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<Result<T, String>> {
        let (status, body) = self.send(request).await?;
        match status {
            _ if status.is_success() => self.parse(&body).map(Ok),
            StatusCode::UNPROCESSABLE_ENTITY | StatusCode::PAYLOAD_TOO_LARGE => {
                Ok(Err(self.reason(status, &body)))
            }
            _ => Err(self.refusal(status, &body)),
        }
    }

    /// The answer may be from a proxy before the coordinator.
    fn reason(&self, status: StatusCode, body: &[u8]) -> String {
        match serde_json::from_slice::<Refusal>(body) {
            Ok(refusal) => plain(&refusal.error.message),
            Err(_) => format!("{} answered {status}", self.base),
        }
    }

    fn refusal(&self, status: StatusCode, body: &[u8]) -> Error {
        let remedy = match (status, serde_json::from_slice(body)) {
            (StatusCode::CONFLICT, Ok(conflicts)) => return Error::Conflict(conflicts),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => {
                "put the token in MUSTER_TOKEN"
            }
            _ if status.is_server_error() => return Error::Outside(self.reason(status, body)),
            _ => "check the arguments, and --url",
        };
        Mistake::new(self.reason(status, body), remedy).into()
    }

    async fn send(&self, request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
        let unanswered = |error| unanswered(&self.base, &error);
        let answer = request.send().await.map_err(unanswered)?;
        Ok((answer.status(), http::body(answer, MAX_ANSWER_BYTES).await.map_err(unanswered)?))
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|error| {
            let message = format!("{} does not answer as Muster does: {error}", self.base);
            Mistake::new(message, "give --url the address of `muster serve`").into()
        })
    }

    /// Asks again and again, through any outage, until the answer `is_last`.
    pub(super) async fn poll<T: DeserializeOwned>(
        &self,
        route: &str,
        mut is_last: impl FnMut(&T) -> bool,
    ) -> Result<T> {
        let mut is_away = false;
        loop {
            let (started, mut pause) = (Instant::now(), POLL);
            match self.json(self.get(route)).await {
                Ok(answer) if is_last(&answer) => return Ok(answer),
                Ok(_) => (is_away, pause) = (false, progress::rest(POLL, started.elapsed())),
                Err(Error::Outside(cause)) => {
                    if !mem::replace(&mut is_away, true) {
                        warn(format_args!("waiting for the coordinator: {cause}"));
                    }
                }
                Err(error) => return Err(error),
            }
            sleep(pause.min(MAX_POLL)).await;
        }
    }

    /// After Ctrl-C, when nobody wants to wait long.
    pub(super) async fn cancel_at<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.json(self.post(&format!("{route}/cancel")).timeout(MAX_POLL)).await
    }
}

fn unanswered(base: &Url, error: &reqwest::Error) -> Error {
    Error::Outside(format!("cannot reach {base}: {}", trust::why_unreachable(error)))
}
