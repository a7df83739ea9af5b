//! Requests to one repository of GitHub's REST API: paging, ETags and the meaning of a refusal.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use muster_chat::http;
use muster_protocol::prose;
use parking_lot::Mutex;
use reqwest::{
    Method, RequestBuilder, StatusCode, Url,
    header::{ACCEPT, ETAG, HeaderMap, IF_NONE_MATCH, LINK, RETRY_AFTER, USER_AGENT},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::model::config::GitHub;

const API_VERSION: &str = "2022-11-28";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 64 << 20;
const MAX_PAGES: usize = 100;
const MAX_CACHED_BYTES: usize = 64 << 20;
/// For a rate limit that does not say how long it lasts. None lasts beyond the hour.
const DEFAULT_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(61);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("GitHub's rate limit asks for a pause of {} s", .0.as_secs())]
    Limited(Duration),
    #[error("GitHub answers 404 for {0}; check github.repo, and that the token may see it")]
    Missing(String),
    /// The same request would be refused again.
    #[error("GitHub calls the request invalid: {0}")]
    Invalid(String),
    /// Time, or a change to the token or the config, may mend it.
    #[error("{0}")]
    Transient(String),
}

pub(super) type Result<T> = std::result::Result<T, Failure>;

pub struct Client {
    http: reqwest::Client,
    api: Url,
    pub(super) repo: String,
    pub(super) token: String,
    cache: Mutex<HashMap<String, Arc<Page>>>,
}

struct Page {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Client {
    pub fn new(settings: &GitHub) -> Result<Self> {
        let unset =
            || format!("{} is not set; export it with a token for GitHub", settings.token_env);
        let token = settings.token().ok_or_else(unset).map_err(Failure::Transient)?;
        let api = http::base_url(&settings.api_url).map_err(Failure::Transient)?;
        let http = http::client(&api).map_err(unreachable)?;
        Ok(Self { http, api, repo: settings.repo.clone(), token, cache: Mutex::default() })
    }

    /// `route` follows the repository's own, as `/pulls/7` does.
    pub(super) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.page(self.url(route)).await?.json()
    }

    pub(super) async fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>> {
        let (mut all, mut url) = (Vec::new(), self.url(route));
        for _ in 0..MAX_PAGES {
            let page = self.page(url).await?;
            all.extend(page.json::<Vec<T>>()?);
            let Some(next) = page.next() else { return Ok(all) };
            // The token would go with the request.
            let Some(next) = Url::parse(next).ok().filter(|it| it.origin() == self.api.origin())
            else {
                let cause = "GitHub's next page is on another host; check github.api_url";
                return Err(Failure::Transient(cause.into()));
            };
            url = next.into();
        }
        Err(Failure::Transient(format!("{route} has more than {MAX_PAGES} pages")))
    }

    pub(super) async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.send(self.http.request(method, self.url(route)).json(body)).await?.json()
    }

    fn url(&self, route: &str) -> String {
        http::endpoint(&self.api, &format!("/repos/{}{route}", self.repo))
    }

    async fn page(&self, url: String) -> Result<Arc<Page>> {
        let cache = || self.cache.lock();
        let cached = cache().get(&url).cloned();
        let etag = cached.iter().filter_map(|page| page.headers.get(ETAG));
        let page = self
            .send(etag.fold(self.http.get(&url), |get, etag| get.header(IF_NONE_MATCH, etag)))
            .await?;
        if let Some(cached) = cached.filter(|_| page.status == StatusCode::NOT_MODIFIED) {
            return Ok(cached);
        }
        let (page, mut cache) = (Arc::new(page), cache());
        if cache.values().map(|page| page.body.len()).sum::<usize>() > MAX_CACHED_BYTES {
            cache.clear();
        }
        cache.insert(url, Arc::clone(&page));
        Ok(page)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Page> {
        let request = (request.bearer_auth(&self.token).timeout(TIMEOUT))
            .header(ACCEPT, "application/vnd.github+json")
            .header(USER_AGENT, concat!("muster/", env!("CARGO_PKG_VERSION")))
            .header("x-github-api-version", API_VERSION);
        let answer = request.send().await.map_err(unreachable)?;
        let (status, headers, path) =
            (answer.status(), answer.headers().clone(), answer.url().path().to_owned());
        let page = Page {
            status,
            headers,
            body: http::body(answer, MAX_ANSWER_BYTES).await.map_err(unreachable)?,
        };
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            Ok(page)
        } else {
            Err(page.refusal(path))
        }
    }
}

impl Page {
    fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Failure::Transient(format!(
                "the answer is not GitHub's ({error}); check github.api_url"
            ))
        })
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn next(&self) -> Option<&str> {
        let link =
            self.header(LINK.as_str())?.split(',').find(|link| link.contains(r#"rel="next""#))?;
        Some(link.split_once('<')?.1.split_once('>')?.0)
    }

    fn refusal(&self, path: String) -> Failure {
        #[derive(Default, Deserialize)]
        struct Said {
            message: String,
        }
        let message = prose::excerpt(&self.json::<Said>().unwrap_or_default().message, 200);
        let status = self.status;
        let transient = |remedy| {
            Failure::Transient(format!("GitHub answers {status} for {path}: {message}{remedy}"))
        };
        match status {
            StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => match self.pause() {
                Some(pause) => Failure::Limited(pause.min(LONGEST_PAUSE)),
                None if status != StatusCode::FORBIDDEN || message.contains("rate limit") => {
                    Failure::Limited(DEFAULT_PAUSE)
                }
                None => transient("; check what the token may do"),
            },
            StatusCode::UNAUTHORIZED => transient("; check the token"),
            StatusCode::NOT_FOUND => Failure::Missing(path),
            StatusCode::UNPROCESSABLE_ENTITY => Failure::Invalid(message),
            _ if status.is_redirection() => {
                transient("; if the repository has moved, change github.repo")
            }
            _ => transient(""),
        }
    }

    fn pause(&self) -> Option<Duration> {
        let seconds = |name: &str| self.header(name)?.parse().ok().map(Duration::from_secs);
        seconds(RETRY_AFTER.as_str()).or_else(|| {
            let reset = seconds("x-ratelimit-reset")
                .filter(|_| self.header("x-ratelimit-remaining") == Some("0"))?;
            let left = reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?);
            // The two clocks need not agree.
            Some(left.min(LONGEST_PAUSE) + Duration::from_secs(1))
        })
    }
}

fn unreachable(error: reqwest::Error) -> Failure {
    Failure::Transient(format!("cannot reach GitHub: {}", http::root_cause(&error)))
}
