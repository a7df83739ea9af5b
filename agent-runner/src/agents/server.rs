//! The connection to an agent that is an HTTP server. None is kept from one turn to the next.

use std::time::Duration;

use muster_chat::http;
use muster_protocol::template::Template;
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{abort::Abort, runtime::blocking, scope::Scope};

/// For everything but a turn's stream.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 64 << 20;

pub struct Server {
    pub base: Url,
    http: Client,
    token: Option<String>,
}

pub struct Answer {
    pub status: StatusCode,
    body: Vec<u8>,
}

impl Server {
    pub async fn at(scope: &Scope, url: &Template, token_env: Option<&str>) -> Result<Self, Abort> {
        Self::new(scope.render(url)?, super::token(token_env)?).await.map_err(Abort::Error)
    }

    pub async fn new(url: String, token: Option<String>) -> Result<Self, String> {
        let base =
            http::base_url(&url).map_err(|cause| format!("the agent's url is {url:?}: {cause}"))?;
        // Loading the system's certificates reads many files.
        blocking(move || {
            let http = http::client(&base).map_err(|error| {
                format!("cannot set up a connection: {}", http::root_cause(&error))
            })?;
            Ok(Self { http, base, token })
        })
        .await
    }

    /// With no limit on its time.
    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let request = self.http.request(method, http::endpoint(&self.base, route));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    /// Here and below, an error is the reason why no answer came.
    pub async fn get(&self, route: &str) -> Result<Answer, String> {
        Answer::to(self.request(Method::GET, route)).await
    }

    pub async fn post(&self, route: &str, body: &Value) -> Result<Answer, String> {
        Answer::to(self.request(Method::POST, route).json(body)).await
    }
}

impl Answer {
    async fn to(request: RequestBuilder) -> Result<Self, String> {
        let answer = async {
            let response = request.timeout(REQUEST_TIMEOUT).send().await?;
            let status = response.status();
            reqwest::Result::Ok(Self {
                status,
                body: http::body(response, MAX_ANSWER_BYTES).await?,
            })
        };
        answer.await.map_err(|error| http::root_cause(&error))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, String> {
        if !self.status.is_success() {
            return Err(format!("it answered {}", self.status));
        }
        serde_json::from_slice(&self.body)
            .map_err(|error| format!("its answer could not be read: {error}"))
    }

    /// A server that objects to the request is up, and the turn will say what its objection is.
    pub fn check_alive(&self) -> Result<(), String> {
        if self.status.is_server_error() {
            Err(format!("it answered {}", self.status))
        } else {
            Ok(())
        }
    }
}
