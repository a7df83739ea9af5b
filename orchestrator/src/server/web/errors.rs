//! Refusals, for a person at a browser.

use askama::Template;
use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use muster_protocol::wire::RefusalDetail;

use super::{Frame, html, login, show};
use crate::server::api::{App, visitor};

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame,
    title: &'a str,
    message: &'a str,
}

/// Programs get the error as it is. So does a browser that asks the API, once it has logged in.
pub async fn errors_as_pages(State(app): State<App>, request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|types| types.to_str().ok());
    let wants_a_page = accepted.is_some_and(|types| types.contains("text/html"));
    if !wants_a_page {
        return next.run(request).await;
    }

    let (address, is_read) = (request.uri().clone(), request.method().is_safe());
    let headers = request.headers().clone();
    let response = next.run(request).await;
    let Some(RefusalDetail { message, .. }) = response.extensions().get() else { return response };
    let title = match response.status() {
        StatusCode::UNAUTHORIZED if is_read => return login::before(&address).into_response(),
        _ if address.path().starts_with("/api/") => return response,
        StatusCode::NOT_FOUND => "Not found",
        status if status.is_client_error() => "That did not work",
        _ => "Muster cannot answer",
    };
    // With the database in trouble, to ask it who this is would only keep them waiting.
    let visitor = match response.status().is_client_error() {
        true => visitor::identify(&app, &headers).await.ok().flatten(),
        false => None,
    };
    let frame = visitor.and_then(|visitor| Frame::new(&app, Some(visitor), address).ok());
    let page = ErrorPage { frame: frame.unwrap_or_default(), title, message };
    (response.status(), html(&page)).into_response()
}
