//! A running `muster serve`, and requests to it.

use std::process::Command;

use reqwest::{
    Client, ClientBuilder, Method, RequestBuilder,
    header::{COOKIE, HeaderMap, SET_COOKIE},
    redirect,
};
use serde_json::Value;
use tokio::runtime::{self, Runtime};

use super::{Process, Project, eventually, nullable, word};

pub struct Server {
    pub process: Process,
    pub url: String,
    /// What its login link gave, as `NAME=VALUE`. None if it printed no link.
    pub(super) cookie: Option<String>,
    client: Client,
    runtime: Runtime,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub fn client() -> Client {
    unpooled().build().unwrap()
}

/// A runtime that stands still between requests could not tend an idle connection.
fn unpooled() -> ClientBuilder {
    client_builder().pool_max_idle_per_host(0)
}

pub(super) fn client_builder() -> ClientBuilder {
    muster_chat::http::crypto();
    Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none())
}

impl Project {
    pub fn serve(&self) -> Server {
        Server::start(&mut self.serving("127.0.0.1:0"))
    }

    pub fn serving(&self, address: &str) -> Command {
        self.muster(&["serve", "--json", "--listen", address])
    }
}

impl Server {
    pub fn start(serve: &mut Command) -> Self {
        let mut process = Process::start(serve);
        let printed: Value = eventually(|| {
            assert!(!process.has_ended(), "{serve:?} has ended");
            serde_json::from_slice(&process.stdout()).ok()
        });

        let mut server = Server {
            process,
            url: word(&printed["url"]).to_owned(),
            cookie: None,
            client: client(),
            runtime: runtime::Builder::new_current_thread().enable_all().build().unwrap(),
        };
        if let Some(link) = printed["login_url"].as_str() {
            let cookie = server.send(server.client.get(link)).cookie();
            let headers = HeaderMap::from_iter([(COOKIE, cookie.parse().unwrap())]);
            server.client = unpooled().default_headers(headers).build().unwrap();
            server.cookie = Some(cookie);
        }
        server
    }

    /// Queues a round as the API's `request` describes it, and gives its number.
    #[track_caller]
    pub fn queue(&self, request: &Value) -> u32 {
        let answer = self.send(self.request(Method::POST, "/api/v1/rounds").json(request));
        let round: Value = serde_json::from_slice(&answer.body).unwrap();
        assert_eq!(answer.status, 201, "{round}");
        serde_json::from_value(round["round"].clone()).unwrap()
    }

    /// Waits for the round to be over, and gives its document.
    #[track_caller]
    pub fn ended(&self, round: u32) -> Value {
        eventually(|| {
            let answer = self.get(&format!("/api/v1/rounds/{round}"));
            // A test may have asked before the round was queued, or taken the database away.
            let document: Value = (![404, 503].contains(&answer.status)).then(|| answer.json())?;
            nullable(&document, "ended_at").is_some().then_some(document)
        })
    }

    /// Asks for a round like that one, and gives its number.
    #[track_caller]
    pub fn rerun(&self, round: u32) -> u32 {
        let answer =
            self.send(self.request(Method::POST, &format!("/api/v1/rounds/{round}/rerun")));
        let round: Value = serde_json::from_slice(&answer.body).unwrap();
        serde_json::from_value(round["round"].clone()).unwrap_or_else(|_| panic!("{round}"))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(self.request(Method::GET, path))
    }

    /// With no cookie and no token.
    pub fn strangers_request(&self, method: Method, path: &str) -> RequestBuilder {
        client().request(method, format!("{}{path}", self.url))
    }

    /// As an operator, if the server printed a link.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn send(&self, request: RequestBuilder) -> Answer {
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Answer { status, headers, body: response.bytes().await.unwrap().into() }
        })
    }
}

impl Answer {
    #[track_caller]
    pub fn text(&self) -> &str {
        let text = str::from_utf8(&self.body).unwrap();
        assert_eq!(self.status, 200, "{text}");
        text
    }

    #[track_caller]
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> T {
        serde_json::from_str(self.text()).unwrap()
    }

    /// As `NAME=VALUE`.
    #[track_caller]
    pub fn cookie(&self) -> String {
        self.headers[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned()
    }

    /// As in `404 unknown_job`.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap();
        format!("{} {}", self.status, word(&body["error"]["code"]))
    }
}
