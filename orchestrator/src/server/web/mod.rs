//! The dashboard. Its templates, style and script are in `dashboards/`.
//!
//! A page draws the values that the API gives, and its buttons call the API.

mod assets;
mod attempt;
mod errors;
mod frame;
mod home;
mod hosts;
mod job;
mod login;
mod pull_requests;
mod round;
mod scenario;
mod scores;
mod sessions;
mod show;
mod timeline;

use askama::Template;
use axum::{Router, response::Html, routing::get};

use self::frame::Frame;
use super::api::{Answer, ApiError, App};

pub use self::errors::errors_as_pages;

type Page = Answer<Html<String>>;

/// These must stand behind [`crate::server::api::admit`].
pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(home::page))
        .route("/rounds", get(round::list::page))
        .route("/rounds/{round}", get(round::page))
        .route("/rounds/{round}/{imported}", get(round::imported))
        .route("/rounds/{round}/comparison", get(round::comparison::page))
        .route("/rounds/{round}/differences", get(round::differences::page))
        .route("/rounds/{round}/{imported}/differences", get(round::differences::imported))
        .route("/attempts/{attempt}", get(attempt::page))
        .route("/scenarios/{scenario}", get(scenario::page))
        .route("/hosts", get(hosts::list))
        .route("/hosts/{*host}", get(hosts::page))
        .route("/jobs/{job}", get(job::page))
        .route("/pull-requests", get(pull_requests::page))
        .route("/sessions", get(sessions::list))
        .route("/sessions/{session}", get(sessions::page))
}

/// What it takes to log in, none of which says anything of the project.
pub fn open_routes() -> Router<App> {
    assets::routes().merge(login::routes())
}

fn html(page: &impl Template) -> Page {
    page.render().map(Html).map_err(ApiError::unavailable)
}
