//! Which person is asking, and whether they may.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use cookie::Cookie;
use muster_protocol::Role;

use super::{
    Answer, ApiError, App,
    auth::{bearer, text},
};
use crate::store::{logins, tokens};

const LOGIN_COOKIE: &str = "muster_login";

#[derive(Clone)]
pub struct Visitor {
    pub role: Role,
    /// That of their token.
    pub name: String,
}

/// Reading takes a viewer and anything else an operator.
pub async fn admit(State(app): State<App>, mut request: Request, next: Next) -> Answer<Response> {
    let (headers, is_read) = (request.headers(), request.method().is_safe());
    // A browser adds its cookie to any site's request, but no token.
    if !is_read && bearer(headers).is_none() {
        refuse_other_sites(headers)?;
    }

    let needed = if is_read { Role::Viewer } else { Role::Operator };
    let remedy = format!("get one with `muster token issue NAME --role {needed}`");
    match identify(&app, headers).await? {
        Some(visitor) if [needed, Role::Operator].contains(&visitor.role) => {
            request.extensions_mut().insert(visitor);
            Ok(next.run(request).await)
        }
        Some(Visitor { role, .. }) => {
            let message = format!("a {role}'s token is not good for this; {remedy}");
            Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", message))
        }
        None => Err(ApiError::unauthorized(format!("this takes a valid token; {remedy}"))),
    }
}

pub async fn identify(app: &App, headers: &HeaderMap) -> Answer<Option<Visitor>> {
    let holder = match (bearer(headers), &logins(headers)[..]) {
        (Some(token), _) => tokens::holder(&mut *app.coordinator.db().await?, token).await?,
        (None, []) => None,
        (None, cookies) => logins::holder(&mut *app.coordinator.db().await?, cookies).await?,
    };
    Ok(holder.map(|holder| Visitor { role: holder.role, name: holder.name }))
}

/// A browser keeps one set of cookies for all the ports of a machine, so each port has its own name.
pub fn cookie_name(headers: &HeaderMap) -> String {
    let authority =
        text(headers, header::HOST.as_str()).and_then(|it| it.parse::<Authority>().ok());
    let port = authority.and_then(|authority| authority.port_u16());
    port.map_or_else(|| LOGIN_COOKIE.into(), |port| format!("{LOGIN_COOKIE}_{port}"))
}

/// The values of the browser's login cookies. Coordinators that share a database share those too.
pub fn logins(headers: &HeaderMap) -> Vec<String> {
    let lines =
        headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies
        .filter(|it| it.name().starts_with(LOGIN_COOKIE))
        .map(|it| it.value().to_owned())
        .collect()
}

/// A request with neither header is no browser's. Another port of the same host is another site.
pub fn refuse_other_sites(headers: &HeaderMap) -> Answer<()> {
    let is_own = match (text(headers, "sec-fetch-site"), headers.get(header::ORIGIN)) {
        (Some(site), _) => site == "same-origin",
        // Over plain HTTP, a browser sends `Sec-Fetch-Site` only to loopback.
        (None, Some(origin)) => {
            let authority = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            authority.is_some_and(|(_, authority)| {
                Some(authority) == text(headers, header::HOST.as_str())
            })
        }
        (None, None) => true,
    };
    let message = "another site's page may not act here; use the dashboard itself, or a token";
    is_own.then_some(()).ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, "cross_site", message))
}
