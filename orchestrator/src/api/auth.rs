//! Who is asking.

use std::net::IpAddr;

use axum::{
    extract::{FromRequestParts, Path, Request, State},
    http::{HeaderMap, StatusCode, header, request::Parts, uri::Authority},
    middleware::Next,
    response::Response,
};
use muster_protocol::{JobId, wire};
use serde::Deserialize;

use super::{ApiError, App};
use crate::coordinator::Credentials;

/// The host whose runner sent the request.
pub(super) struct Runner(pub String);

impl FromRequestParts<App> for Runner {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let host = token_holder(app, &parts.headers).await?;
        let version = text(&parts.headers, wire::VERSION_HEADER).unwrap_or("none");
        if version.parse() != Ok(wire::VERSION) {
            let message = format!(
                "this coordinator speaks protocol {} and the runner {version}; install the same \
                 release of Muster on both",
                wire::VERSION,
            );
            return Err(ApiError::new(StatusCode::BAD_REQUEST, "protocol_version", message));
        }
        Ok(Self(host))
    }
}

impl FromRequestParts<App> for Credentials {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct InPath {
            job: JobId,
        }
        let Runner(host) = Runner::from_request_parts(parts, app).await?;
        let Path(InPath { job }) = Path::from_request_parts(parts, app).await?;
        let token = text(&parts.headers, wire::LEASE_HEADER).and_then(|token| token.parse().ok());
        let missing = || {
            ApiError::bad_request(format!(
                "the {} header must hold the lease token",
                wire::LEASE_HEADER
            ))
        };
        Ok(Self { host, job, token: token.ok_or_else(missing)? })
    }
}

/// Results are open to this machine's own users. Everyone else needs a token.
pub(super) async fn admit_viewer(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if !(app.on_loopback && is_direct(request.headers())) {
        token_holder(&app, request.headers()).await?;
    }
    Ok(next.run(request).await)
}

/// False for what a proxy passes on, and for a foreign site whose name resolves to loopback.
fn is_direct(headers: &HeaderMap) -> bool {
    let authority =
        text(headers, header::HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
    let names_loopback = authority.is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    });
    names_loopback
        && !["forwarded", "x-forwarded-for"].iter().any(|name| headers.contains_key(*name))
}

async fn token_holder(app: &App, headers: &HeaderMap) -> Result<String, ApiError> {
    let token = text(headers, header::AUTHORIZATION.as_str())
        .and_then(|value| value.strip_prefix("Bearer "));
    let host = match token {
        Some(token) => app.coordinator.host_with_token(token).await?,
        None => None,
    };
    host.ok_or_else(|| {
        let message = "no host has this token; issue one with `muster host token NAME`";
        ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
    })
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
