//! A coordinator elsewhere, as `--url` names it.

use std::{env, time::Duration};

use muster_chat::http;
use muster_protocol::{Digest, RoundNumber, RoundState, Verdict, prose::plain, wire::Refusal};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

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
        let unanswered = |error| unanswered(&self.base, &error);
        let answer = request.send().await.map_err(unanswered)?;
        let status = answer.status();
        let body = http::body(answer, MAX_ANSWER_BYTES).await.map_err(unanswered)?;
        if status.is_success() {
            return Ok(body);
        }
        if let (StatusCode::CONFLICT, Ok(conflicts)) = (status, serde_json::from_slice(&body)) {
            return Err(Error::Conflict(conflicts));
        }
        let refusal = serde_json::from_slice::<Refusal>(&body).map(|it| plain(&it.error.message));
        let message = refusal.unwrap_or_else(|_| format!("{} answered {status}", self.base));
        let remedy = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "put the token in MUSTER_TOKEN",
            _ if status.is_server_error() => return Err(Error::Outside(message)),
            _ => "check the arguments, and --url",
        };
        Err(Mistake::new(message, remedy).into())
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        serde_json::from_slice(&self.bytes(request).await?).map_err(|error| {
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
        let format = serde_json::json!(rendering.format(global));
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(keys);
        query.extend_pairs(format.as_str().map(|name| ("format", name)));
        query.extend_pairs(rendering.sanitize.then_some(("sanitize", "true")));
        let report = self.bytes(self.get(&format!("rounds/{round}?{}", query.finish()))).await?;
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
        let ended = match interrupted.run_until_cancelled(self.ended(round)).await {
            Some(ended) => ended?,
            None => {
                note(format_args!("Cancelling round {round}."));
                self.json(self.post(&format!("rounds/{round}/cancel")).timeout(10 * POLL)).await?
            }
        };
        self.print_report(&round.to_string(), &[], global, rendering).await?;
        Ok(exit_of(ended.verdict))
    }

    async fn ended(&self, round: RoundNumber) -> Result<Standing> {
        let mut is_away = false;
        loop {
            match self.json::<Standing>(self.get(&format!("rounds/{round}"))).await {
                Ok(standing) if standing.state.is_over() => return Ok(standing),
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
