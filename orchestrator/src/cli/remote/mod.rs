//! A coordinator elsewhere, as `--url` names it.

mod refused;

use std::{env, time::Duration};

use muster_chat::http;
use muster_protocol::{Digest, RoundNumber, RoundState, Verdict};
use reqwest::{Client, Method, RequestBuilder};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::refused::Refused;
use super::{
    Global,
    arguments::Rendering,
    output::{self, note, warn},
    play::exit_of,
};
use crate::{
    config::Mistake,
    error::{Error, Exit, Result},
};

/// Starting a round may take a fetch of the repository.
const TIMEOUT: Duration = Duration::from_mins(10);
const POLL: Duration = Duration::from_secs(1);
const MAX_ANSWER_BYTES: usize = 1 << 30;

pub(super) struct Remote {
    client: Client,
    base: Url,
    token: Option<String>,
}

/// The part of the round document that tells how far it has come.
#[derive(Deserialize)]
pub(super) struct Standing {
    pub round: RoundNumber,
    pub state: RoundState,
    verdict: Option<Verdict>,
}

impl Global {
    pub(super) fn remote(&self) -> Result<Option<Remote>> {
        let Some(url) = &self.url else { return Ok(None) };
        let base = http::base_url(url).map_err(|cause| {
            Mistake::new(
                format!("--url is unusable: {cause}"),
                "give the address of `muster serve`",
            )
        })?;
        let ca_file = env::var_os("MUSTER_CA_FILE").filter(|file| !file.is_empty());
        let client = http::client_trusting(&base, ca_file.as_ref().map(AsRef::as_ref))
            .map_err(|cause| Mistake::new(cause, "check MUSTER_CA_FILE"))?;
        let token = env::var("MUSTER_TOKEN").ok().map(|token| token.trim().to_owned());
        if token.as_ref().is_some_and(|token| token.contains(char::is_control)) {
            return Err(Mistake::new("MUSTER_TOKEN has a line break in it", "copy it again").into());
        }
        Ok(Some(Remote { client, base, token: token.filter(|token| !token.is_empty()) }))
    }
}

impl Remote {
    pub(super) fn base(&self) -> &Url {
        &self.base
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
        self.send(request).await?.map_err(|refused| refused.into_error(&self.base))
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.parse(&self.bytes(request).await?)
    }

    /// The inner error is why this request's body is refused, though another's might be taken.
    pub(super) async fn json_or_reason<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<Result<T, String>> {
        match self.send(request).await? {
            Ok(body) => self.parse(&body).map(Ok),
            Err(refused) if refused.is_of_the_body() => Ok(Err(refused.message(&self.base))),
            Err(refused) => Err(refused.into_error(&self.base)),
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Result<Vec<u8>, Refused>> {
        let unanswered = |error| unanswered(&self.base, &error);
        let answer = request.send().await.map_err(unanswered)?;
        let status = answer.status();
        let body = http::body(answer, MAX_ANSWER_BYTES).await.map_err(unanswered)?;
        Ok(if status.is_success() { Ok(body) } else { Err(Refused { status, body }) })
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|error| {
            let message = format!("{} does not answer as Muster does: {error}", self.base);
            Mistake::new(message, "give --url the address of `muster serve`").into()
        })
    }

    /// `digest` is the user's text, which must be a whole one.
    pub(super) async fn evidence(&self, digest: &str) -> Result<Vec<u8>> {
        let digest: Digest = digest.parse().map_err(|_| {
            Mistake::new("--url takes a whole digest", "copy one from `muster report --json`")
        })?;
        self.bytes(self.get(&format!("evidence/{digest}"))).await
    }

    /// `round` is a number, or a route under `rounds/` that goes by the `keys`.
    pub(super) async fn print_report(
        &self,
        round: &str,
        keys: &[(&str, &str)],
        global: &Global,
        rendering: Rendering,
    ) -> Result<()> {
        let request = self.get(&format!("rounds/{round}")).query(keys);
        let request = request.query(&[("format", rendering.format(global))]);
        let report = self.bytes(request.query(&[("sanitize", rendering.sanitize)])).await?;
        output::write(|out| out.write_all(&report))
    }

    /// Sees the round that `start` creates to its end, through any outage, and prints its report.
    pub(super) async fn play(
        &self,
        start: RequestBuilder,
        global: &Global,
        rendering: Rendering,
        interrupted: &CancellationToken,
    ) -> Result<Exit> {
        let started = interrupted.run_until_cancelled(self.json(start)).await;
        let Standing { round, .. } = started.ok_or(Error::Interrupted)??;
        note(format_args!("Round {round} is queued at {}", self.base));
        let is_over = |standing: &Standing| standing.state.is_over();
        let (name, route) = (format!("round {round}"), format!("rounds/{round}"));
        let ended = self.see_through(&name, &route, is_over, interrupted).await?;
        self.print_report(&round.to_string(), &[], global, rendering).await?;
        Ok(exit_of(ended.verdict))
    }

    /// Waits for the end of what is at `route`, which an interruption brings about early.
    pub(super) async fn see_through<T: DeserializeOwned>(
        &self,
        name: &str,
        route: &str,
        is_over: impl FnMut(&T) -> bool,
        interrupted: &CancellationToken,
    ) -> Result<T> {
        if let Some(ended) = interrupted.run_until_cancelled(self.ended(route, is_over)).await {
            return ended;
        }
        note(format_args!("Cancelling {name}."));
        self.json(self.post(&format!("{route}/cancel")).timeout(10 * POLL)).await
    }

    async fn ended<T: DeserializeOwned>(
        &self,
        route: &str,
        mut is_over: impl FnMut(&T) -> bool,
    ) -> Result<T> {
        let mut is_away = false;
        loop {
            match self.json(self.get(route)).await {
                Ok(standing) if is_over(&standing) => return Ok(standing),
                Ok(_) => is_away = false,
                Err(Error::Outside(cause)) => {
                    if !std::mem::replace(&mut is_away, true) {
                        warn(format_args!("waiting for the coordinator: {cause}"));
                    }
                }
                Err(error) => return Err(error),
            }
            sleep(POLL).await;
        }
    }
}

fn unanswered(base: &Url, error: &reqwest::Error) -> Error {
    Error::Outside(format!("cannot reach {base}: {}", http::why_unreachable(error)))
}
