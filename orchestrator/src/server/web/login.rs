//! Trades a person's token, or the link that the server printed, for a cookie.

use std::time::Duration;

use askama::Template;
use axum::{
    Form, Router,
    extract::{State, rejection::FormRejection},
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use cookie::{Cookie, SameSite};
use muster_protocol::{Digest, Role};
use serde::Deserialize;
use url::form_urlencoded;

use super::{Frame, Page, html};
use crate::{
    model::token,
    server::{
        api::{Answer, ApiError, App, extract::Query, visitor},
        login_link::LoginLink,
    },
    store::{Db, logins, tokens},
};

const LIFE: Duration = Duration::from_hours(30 * 24);

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage {
    frame: Frame,
    next: String,
    refusal: Option<&'static str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    token: String,
    /// That of a login link.
    code: Option<String>,
    /// The page to go on to.
    next: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/login", get(form).post(log_in)).route("/logout", post(log_out))
}

/// Sends the browser to log in, and then back to this address.
pub(super) fn before(address: &Uri) -> Redirect {
    let next = address.path_and_query().map_or("/", |address| address.as_str());
    let query = form_urlencoded::Serializer::new(String::new()).append_pair("next", next).finish();
    Redirect::to(&format!("/login?{query}"))
}

async fn form(
    app: State<App>,
    method: Method,
    headers: HeaderMap,
    Query(Fields { next, code, .. }): Query<Fields>,
) -> Answer<Response> {
    // A program that only looks the link over must not use it up.
    let Some(code) = code.filter(|_| method == Method::GET) else {
        return Ok(page(next, None)?.into_response());
    };
    let mut db = app.coordinator.db().await?;
    if app.login_link.as_ref().is_some_and(|link| link.redeem(&code)) {
        let token = tokens::ensure_operator(&mut db, LoginLink::HOLDER).await?;
        return admit(&mut db, token, cookie(&app, &headers), &next).await;
    }
    drop(db);
    if visitor::identify(&app, &headers).await?.is_some() {
        return Ok(Redirect::to(own_page(&next)).into_response());
    }
    let refusal = "That link works only once, and for an hour. The server prints a new one each \
                   time that it starts.";
    Ok((StatusCode::FORBIDDEN, page(next, Some(refusal))?).into_response())
}

async fn log_in(
    app: State<App>,
    headers: HeaderMap,
    fields: Result<Form<Fields>, FormRejection>,
) -> Answer<Response> {
    visitor::refuse_other_sites(&headers)?;
    let Form(Fields { token, next, .. }) =
        fields.map_err(|it| ApiError::bad_request(it.body_text()))?;
    let (token, mut db) = (token.trim(), app.coordinator.db().await?);
    if tokens::holder(&mut db, token).await?.is_none_or(|holder| holder.role == Role::Host) {
        let refusal =
            "That is no viewer's or operator's token. It may have been revoked or replaced.";
        return Ok((StatusCode::FORBIDDEN, page(next, Some(refusal))?).into_response());
    }
    admit(&mut db, Digest::of(token), cookie(&app, &headers), &next).await
}

fn page(next: String, refusal: Option<&'static str>) -> Page {
    html(&LoginPage { frame: Frame::default(), next, refusal })
}

async fn admit(
    db: &mut Db,
    token: Digest,
    mut cookie: Cookie<'static>,
    next: &str,
) -> Answer<Response> {
    // Not the token itself, since a cookie also goes to every other port of this host.
    let value = token::generate();
    logins::insert(db, &value, token, LIFE).await?;
    cookie.set_value(value);
    cookie.set_max_age(LIFE.try_into().ok());
    Ok(([(header::SET_COOKIE, cookie.to_string())], Redirect::to(own_page(next))).into_response())
}

async fn log_out(app: State<App>, headers: HeaderMap) -> Answer<impl IntoResponse> {
    visitor::refuse_other_sites(&headers)?;
    logins::delete(&mut *app.coordinator.db().await?, &visitor::logins(&headers)).await?;
    let mut removal = cookie(&app, &headers);
    removal.make_removal();
    Ok(([(header::SET_COOKIE, removal.to_string())], Redirect::to("/login")))
}

/// Behind a proxy, only the browser knows the scheme.
fn is_secure(app: &App, headers: &HeaderMap) -> bool {
    app.is_tls || headers.get(header::ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https:"))
}

/// With no value yet. `Lax`, so that a link from a pull request opens its page.
fn cookie(app: &App, headers: &HeaderMap) -> Cookie<'static> {
    Cookie::build(visitor::cookie_name(headers))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_secure(app, headers))
        .build()
}

/// Anything that a browser could take for another site's address is the home page.
fn own_page(next: &str) -> &str {
    let is_path = next.starts_with('/') && !next.starts_with("//");
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
        next
    } else {
        "/"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_leads_on_to_this_site_only() {
        assert_eq!(own_page("/sessions?tool=a%2Fb"), "/sessions?tool=a%2Fb");
        for next in
            ["", "https://elsewhere.example", "//elsewhere.example", "/\\elsewhere", "/\t/x", "/é"]
        {
            assert_eq!(own_page(next), "/", "{next}");
        }
    }
}
