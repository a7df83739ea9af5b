//! The coordinator's HTTP interface for programs: runners, GitHub, Prometheus and `/api/v1`.

pub mod attempts;
mod auth;
mod bisections;
mod error;
mod evidence;
pub mod extract;
mod github;
mod history;
pub mod hosts;
mod imports;
mod metrics;
mod openapi;
mod orders;
mod pull_requests;
mod receiving;
pub mod rounds;
mod runner;
pub mod sessions;
pub mod visitor;

use std::sync::Arc;

use aide::axum::ApiRouter;
use axum::Router;
use sqlx::PgPool;

use crate::{engine::Coordinator, model::config::Config, ops::Project};

pub use self::{error::ApiError, history::scenario, visitor::admit};

pub type Answer<T> = Result<T, ApiError>;

#[derive(Clone)]
pub struct App {
    pub coordinator: Arc<Coordinator>,
    /// None inside a command, whose coordinator is there for its own local runners.
    pub project: Option<Arc<Project>>,
    /// Whether a request that comes straight from this machine needs no token.
    pub trusts_this_machine: bool,
}

impl App {
    fn project(&self) -> Answer<&Project> {
        self.project.as_deref().ok_or_else(|| ApiError::not_found("there is no such route"))
    }

    pub fn pool(&self) -> &PgPool {
        self.coordinator.pool()
    }

    pub fn config(&self) -> Answer<Arc<Config>> {
        Ok(self.project()?.config())
    }
}

/// These check their own credentials.
pub fn routes_for_machines() -> Router<App> {
    runner::routes().merge(github::routes())
}

/// These must stand behind [`admit`].
pub fn routes_for_people() -> Router<App> {
    let routes = || {
        ApiRouter::new()
            .merge(history::routes())
            .merge(rounds::routes())
            .merge(orders::routes())
            .merge(bisections::routes())
            .merge(attempts::routes())
            .merge(sessions::routes())
            .merge(evidence::routes())
            .merge(imports::routes())
            .merge(hosts::routes())
            .merge(pull_requests::routes())
    };
    openapi::documented(routes).merge(metrics::routes())
}
