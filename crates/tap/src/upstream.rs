//! The model server behind a tap.

use std::{net::SocketAddr, time::Duration};

use hyper::Uri;
use muster_chat::http;
use reqwest::{Client, Url};

use crate::Error;

/// llama.cpp and vLLM close a connection that is idle for 5 seconds. A request that met that
/// close would fail by the tap's doing.
const MAX_IDLE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Upstream {
    written: String,
    /// With no user and no password: the tap adds no credentials to a request.
    base: Url,
    pub(crate) client: Client,
}

impl Upstream {
    /// For `https` this blocks, to load the system's certificates.
    pub fn new(url: &str) -> Result<Self, Error> {
        let unfit = |cause| Error::Upstream { url: url.to_owned(), cause };
        let mut base = http::base_url(url).map_err(unfit)?;
        // These fail only for a URL that has no host.
        let _ = (base.set_username(""), base.set_password(None));
        let client = http::builder(&base).pool_idle_timeout(MAX_IDLE).build().map_err(|error| {
            unfit(format!("no connection can be set up: {}", http::root_cause(&error)))
        })?;
        Ok(Self { written: url.trim().to_owned(), base, client })
    }

    pub(crate) fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Its URL at `tap`, with all else as it was written. A `Url` would add a slash to a bare host.
    pub(crate) fn through(&self, tap: SocketAddr) -> String {
        let rest = self.written.split_once("://").map_or("", |(_, rest)| rest);
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let user = authority.rfind('@').map_or("", |at| &authority[..=at]);
        format!("http://{user}{tap}{path}")
    }

    pub(crate) fn is_at(&self, address: SocketAddr) -> bool {
        let host = self.base.host_str().unwrap_or_default().trim_matches(['[', ']']);
        self.base.port_or_known_default() == Some(address.port())
            && (host == "localhost" || host.parse() == Ok(address.ip()))
    }

    /// Where a request goes. No target leads to another host.
    pub(crate) fn locate(&self, target: &Uri) -> Url {
        let mut url = self.base.clone();
        url.set_path(target.path());
        url.set_query(target.query());
        url
    }

    /// For a route from the server's root, which is where `/v1` begins.
    pub(crate) fn beside(&self, route: &str) -> String {
        let path = self.base.path().trim_end_matches('/');
        let root = path.trim_end_matches("/chat/completions").trim_end_matches("/v1");
        format!("{}{root}{route}", self.origin())
    }
}
