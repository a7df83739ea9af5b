//! Who is asking.

use std::net::IpAddr;

use axum::{
    extract::{FromRequestParts, Path, Request, State},
    http::{HeaderMap, StatusCode, header, request::Parts, uri::Authority},
    middleware::Next,
    response::Response,
};
use base64::prelude::*;
use muster_protocol::{JobId, Role, wire};
use serde::Deserialize;

use super::{ApiError, App};
use crate::{
    coordinator::Credentials,
    store::{queue::Runner, tokens},
};

impl FromRequestParts<App> for Runner {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let runner = match bearer(&parts.headers) {
            Some(token) => app.coordinator.runner_with_token(token).await?,
            None => None,
        };
        let unknown = "no host has this token; issue one with `muster host token NAME`";
        let runner = runner.ok_or_else(|| ApiError::unauthorized(unknown))?;
        let version = text(&parts.headers, wire::VERSION_HEADER).unwrap_or("none");
        if version.parse() != Ok(wire::VERSION) {
            let message = format!(
                "this coordinator speaks protocol {} and the runner {version}; install the same \
                 release of Muster on both",
                wire::VERSION,
            );
            return Err(ApiError::new(StatusCode::BAD_REQUEST, "protocol_version", message));
        }
        Ok(runner)
    }
}

impl FromRequestParts<App> for Credentials {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct InPath {
            job: JobId,
        }
        let Runner { host, .. } = Runner::from_request_parts(parts, app).await?;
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

/// Reading takes a viewer and anything else an operator, unless it is this machine that asks.
pub(super) async fn admit(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (headers, is_read) = (request.headers(), request.method().is_safe());
    // A browser repeats a password unasked, and says where a request comes from unless it only
    // reads. So no other site can make it act here.
    let token = bearer(headers).map(Into::into).or_else(|| password(headers).filter(|_| is_read));
    let is_from_page = !is_read && headers.contains_key(header::ORIGIN);
    if app.trusts_this_machine && is_direct(headers) && !is_from_page {
        return Ok(next.run(request).await);
    }

    let holder = match token {
        Some(token) => tokens::holder(&mut *app.coordinator.db().await?, &token).await?,
        None => None,
    };
    let needed = if is_read { Role::Viewer } else { Role::Operator };
    let remedy = format!("get one with `muster token issue NAME --role {needed}`");
    match holder.map(|holder| holder.role) {
        Some(role) if role == needed || role == Role::Operator => Ok(next.run(request).await),
        Some(role) => {
            let message = format!("a {role}'s token is not good for this; {remedy}");
            Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", message))
        }
        None => Err(ApiError::unauthorized(format!("this takes a valid token; {remedy}"))),
    }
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

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    authorization(headers, "Bearer")
}

/// What a browser sends once it has asked for one. The user's name does not matter.
fn password(headers: &HeaderMap) -> Option<String> {
    let encoded = authorization(headers, "Basic")?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

fn authorization<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (named, credentials) = text(headers, header::AUTHORIZATION.as_str())?.split_once(' ')?;
    named.eq_ignore_ascii_case(scheme).then(|| credentials.trim_start())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
