//! A running `muster serve`, and requests to it.

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap};
use serde_json::Value;
use tokio::runtime::{self, Runtime};

use super::{Process, Project, eventually, word};

pub struct Server {
    pub process: Process,
    pub url: String,
    client: Client,
    runtime: Runtime,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Project {
    pub fn serve(&self) -> Server {
        let process =
            Process::start(&mut self.muster(&["serve", "--json", "--listen", "127.0.0.1:0"]));
        let printed: Value = eventually(|| serde_json::from_slice(&process.stdout()).ok());

        #[expect(deprecated, reason = "it is the provider that the runner is built with")]
        rustls::crypto::ring::default_provider().install_default().ok();
        // The runtime stands still between requests, and so could not tend an idle connection.
        let client = Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        Server {
            process,
            url: word(&printed["url"]).to_owned(),
            client: client.build().unwrap(),
            runtime: runtime::Builder::new_current_thread().enable_all().build().unwrap(),
        }
    }
}

impl Server {
    pub fn get(&self, path: &str) -> Answer {
        self.send(self.request(Method::GET, path))
    }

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

    /// As in `404 unknown_job`.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap();
        format!("{} {}", self.status, word(&body["error"]["code"]))
    }
}
