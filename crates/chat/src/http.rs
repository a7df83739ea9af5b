//! What the connections to a model server, a gateway and the coordinator have in common.

use std::{error::Error, net::IpAddr, sync::Arc, time::Duration};

use reqwest::{Client, ClientBuilder, Response, StatusCode, Url, redirect::Policy};
use rustls::crypto::CryptoProvider;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Parses an address to which routes are appended, or says what is wrong with it.
pub fn base_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        None => Err("it is not of the form http://HOST:PORT or https://HOST".to_owned()),
        Some(url) if url.query().is_some() || url.fragment().is_some() => {
            Err("it has a query or a fragment".to_owned())
        }
        Some(url) => Ok(url),
    }
}

/// Keeps the path of `base`, under which a reverse proxy may have put the server.
pub fn endpoint(base: &Url, route: &str) -> String {
    format!("{}{route}", base.as_str().trim_end_matches('/'))
}

/// A client for `base` that never takes its token elsewhere.
pub fn client(base: &Url) -> reqwest::Result<Client> {
    builder(base).build()
}

/// The cryptography behind every TLS connection.
pub fn crypto() -> Arc<CryptoProvider> {
    // This fails only when the process has a provider already.
    #[expect(deprecated, reason = "ring is far lighter to build than the post-quantum provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().cloned().expect("one is installed")
}

/// As [`client`], for those with more to set.
pub fn builder(base: &Url) -> ClientBuilder {
    // reqwest takes the process's provider.
    crypto();
    let mut builder = Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    if base.scheme() == "http" {
        // Loading the system's certificates is slow, and fails on a machine that has none.
        builder = builder.tls_certs_only([]);
    }
    builder
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Whether an answer tells of trouble that may pass, so that the request is worth repeating.
pub fn is_transient(status: StatusCode) -> bool {
    status.is_server_error()
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
}

/// The body, cut short at `limit` bytes.
pub async fn body(mut response: Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    body.truncate(limit);
    Ok(body)
}

/// The innermost cause, such as "Connection refused". The layers around it only say that a
/// request failed.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_loopback_is_recognised() {
        let is_loopback = |text| is_loopback(&base_url(text).unwrap());
        for url in ["http://LOCALHOST:1", "http://127.8.0.1", "https://[::1]:7420"] {
            assert!(is_loopback(url), "{url}");
        }
        assert!(!is_loopback("http://localhost.example"));
        assert!(!is_loopback("http://192.0.2.1"));
    }

    #[test]
    fn a_route_goes_after_the_path_of_the_base() {
        let base = base_url("https://ci.example/muster/").unwrap();
        assert_eq!(endpoint(&base, "/api"), "https://ci.example/muster/api");
    }

    #[test]
    fn only_a_plain_web_address_is_a_base() {
        for text in ["localhost:7420", "ftp://ci.example", "http://ci.example/?a=b", ""] {
            assert!(base_url(text).is_err(), "{text}");
        }
    }
}
