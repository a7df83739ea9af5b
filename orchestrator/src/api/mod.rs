//! The coordinator's HTTP side.

mod auth;
mod error;
mod evidence;
mod github;
mod hosts;
mod metrics;
mod pages;
mod pull_requests;
mod rounds;
mod runner;

use std::{io, sync::Arc};

use axum::{
    Router,
    extract::{Path, State, rejection::PathRejection},
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::Response,
    routing::get,
    serve::ListenerExt,
};
use tokio::net::TcpListener;

use self::error::ApiError;
pub use self::rounds::RoundRequest;
use crate::{coordinator::Coordinator, duties::Project};

/// No page here has a script, and nothing that an agent wrote may ever run on this origin.
const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'; base-uri 'none'";

type InPath<T> = Result<Path<T>, PathRejection>;

#[derive(Clone)]
pub struct App {
    pub coordinator: Arc<Coordinator>,
    /// None inside a command, whose coordinator is there for its own local runners.
    pub project: Option<Arc<Project>>,
    /// Whether a request that comes straight from this machine needs no token.
    pub trusts_this_machine: bool,
}

impl App {
    fn project(&self) -> Result<&Project, ApiError> {
        self.project.as_deref().ok_or_else(|| ApiError::not_found("there is no such route"))
    }
}

/// Serves until the coordinator stops.
pub async fn serve(listener: TcpListener, app: App) -> io::Result<()> {
    let for_people = evidence::routes()
        .merge(rounds::routes())
        .merge(hosts::routes())
        .merge(pull_requests::routes())
        .merge(pages::routes())
        .merge(metrics::routes());
    let for_people = match app.project {
        Some(_) => for_people.route_layer(middleware::from_fn_with_state(app.clone(), auth::admit)),
        None => Router::new(),
    };
    let router = Router::new()
        .route("/healthz", get(health))
        .merge(runner::routes())
        .merge(github::routes())
        .merge(for_people)
        .fallback(async || ApiError::not_found("there is no such route"))
        .layer(middleware::from_fn_with_state(app.clone(), until_stopped))
        .layer(middleware::map_response(harden))
        .with_state(app.clone());

    // Answers are small and awaited one at a time, which Nagle's algorithm would stall.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, router) => served,
        () = app.coordinator.stopping() => Ok(()),
    }
}

async fn health(State(app): State<App>) -> Result<&'static str, ApiError> {
    app.coordinator.db().await?;
    Ok("ok\n")
}

/// Cuts long polls short, so that they hold no database connection past the coordinator's end.
async fn until_stopped(
    State(app): State<App>,
    request: axum::extract::Request,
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
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
