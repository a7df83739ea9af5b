//! Serves the runners' protocol, the API and the dashboard on one socket.

pub mod address;
pub mod api;
pub mod background;
pub mod certificate;
pub mod listener;
pub mod login_link;
pub mod service;
mod tls;
mod web;

use std::io;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::Response,
    routing::get,
};

use self::{
    api::{ApiError, App},
    listener::Listener,
};

/// Only the dashboard's own files run or apply, so nothing that an agent wrote can.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

/// Serves until the coordinator stops.
pub async fn serve(listener: Listener, app: App) -> io::Result<()> {
    let mut router = api::routes_for_machines().route("/healthz", get(health));
    if app.project.is_some() {
        let admitted = api::routes_for_people()
            .merge(web::routes())
            .route_layer(middleware::from_fn_with_state(app.clone(), api::admit));
        router = router.merge(admitted).merge(web::open_routes());
    }
    let router: Router = router
        .fallback(async || ApiError::not_found("there is nothing at this address"))
        .method_not_allowed_fallback(async || {
            let message = "this address does not take that method";
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
        })
        .layer(middleware::from_fn_with_state(app.clone(), until_stopped))
        .layer(middleware::from_fn_with_state(app.clone(), web::errors_as_pages))
        .layer(middleware::map_response(harden))
        .with_state(app.clone());

    tokio::select! {
        served = listener.serve(router) => served,
        () = app.coordinator.stopping() => Ok(()),
    }
}

async fn health(State(app): State<App>) -> Result<&'static str, ApiError> {
    app.coordinator.storage().check().await?;
    Ok("ok\n")
}

/// Cuts long polls short, so that they hold no database connection past the coordinator's end.
async fn until_stopped(
    State(app): State<App>,
    request: Request,
    next: middleware::Next,
) -> Result<Response, ApiError> {
    tokio::select! {
        response = next.run(request) => Ok(response),
        () = app.coordinator.stopping() => {
            Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", "the coordinator is stopping"))
        }
    }
}

async fn harden(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in [
        ("content-security-policy", CONTENT_POLICY),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
