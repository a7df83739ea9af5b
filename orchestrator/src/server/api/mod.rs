//! The coordinator's HTTP interface for programs: runners, GitHub, Prometheus and `/api/v1`.

pub mod attempts;
mod auth;
mod bisections;
mod compare;
mod error;
mod evidence;
mod export;
pub mod extract;
mod github;
pub mod history;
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

use aide::axum::{
    ApiRouter,
    routing::{get, get_with, post, post_with},
};
use axum::{Router, routing};
use sqlx::PgPool;

use self::{
    openapi::{Route, creates},
    orders::StartedRound,
    rounds::gives_a_report,
};
use super::login_link::LoginLink;
use crate::{
    engine::Coordinator, model::config::Config, ops::Project,
    store::bisection_orders::BisectionOrder,
};

pub use self::{error::ApiError, visitor::admit};

pub type Answer<T> = Result<T, ApiError>;

#[derive(Clone)]
pub struct App {
    pub coordinator: Arc<Coordinator>,
    /// None on the socket that is there only for the local hosts' runners.
    pub project: Option<Arc<Project>>,
    pub login_link: Option<Arc<LoginLink>>,
    pub is_tls: bool,
}

impl App {
    pub fn for_runners(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator, project: None, login_link: None, is_tls: false }
    }

    pub fn project(&self) -> Answer<&Arc<Project>> {
        self.project.as_ref().ok_or_else(|| ApiError::not_found("there is no such route"))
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
    runner::routes().route("/webhooks/github", routing::post(github::receive))
}

/// These must stand behind [`admit`].
pub fn routes_for_people() -> Router<App> {
    openapi::documented(operations).route("/metrics", routing::get(metrics::scrape))
}

fn operations() -> Vec<ApiRouter<App>> {
    vec![
        Route("/branch", get(history::branch))
            .named("get_branch", "How the branch stands, and how its commits fared"),
        Route("/scenarios/{scenario}", get(history::scenario))
            .named("get_scenario", "A scenario's results across commits"),
        Route("/scenarios/{scenario}/accept", post(history::accept))
            .named("accept_scenario", "Start its baseline anew"),
        Route("/measures/{measure}/accept", post(history::accept_measure))
            .named("accept_measure", "Take its latest level as its baseline"),
        Route("/rounds", get(rounds::list)).named("list_rounds", "Rounds, newest first"),
        Route("/rounds/latest", get_with(rounds::latest, gives_a_report))
            .named("get_latest_round", "The latest round"),
        Route("/rounds/imported", get_with(rounds::imported, gives_a_report))
            .named("get_imported_round", "A round that was ingested"),
        Route("/rounds/{round}", get_with(rounds::numbered, gives_a_report))
            .named("get_round", "A round"),
        Route("/rounds/{round}/progress", get(rounds::progress))
            .named("get_round_progress", "How far a round has come on each host"),
        Route("/rounds/{round}/differences", get(rounds::differences))
            .named("compare_rounds", "The cells in which two rounds differ"),
        Route("/rounds/{round}/comparison", get(compare::get))
            .named("get_comparison", "A round's hosts or variants, side by side"),
        Route("/comparisons", post_with(orders::compare, creates::<StartedRound>)).named(
            "start_comparison",
            "Queue a round that runs until hosts or variants are told apart",
        ),
        Route("/rounds", post_with(orders::create, creates::<StartedRound>))
            .named("start_round", "Queue a round"),
        Route("/qualifications", post_with(orders::qualify, creates::<StartedRound>))
            .named("qualify", "Queue a round on a change, merged with its base"),
        Route("/rounds/{round}/rerun", post_with(orders::rerun, creates::<StartedRound>))
            .named("rerun_round", "Queue a round like this one"),
        Route("/rounds/{round}/regrade", post_with(orders::regrade, creates::<StartedRound>))
            .named("regrade_round", "Queue a new grading of its evidence"),
        Route("/rounds/{round}/cancel", post(orders::cancel))
            .named("cancel_round", "Cancel a round, unless it has ended"),
        Route("/rounds/{round}/bisect", post(orders::bisect))
            .named("bisect_round", "Have its new regressions bisected"),
        Route("/rounds/{round}/bisect/cancel", post(orders::stop_bisecting))
            .named("stop_bisecting_round", "Stop the bisection of its regressions"),
        Route("/bisections", post_with(bisections::create, creates::<BisectionOrder>))
            .named("start_bisection", "Queue a search between two commits"),
        Route("/bisections", get(bisections::list))
            .named("list_bisections", "Those that were queued here"),
        Route("/bisections/{bisection}", get(bisections::get))
            .named("get_bisection", "How far it has come, and what it found"),
        Route("/bisections/{bisection}/cancel", post(bisections::cancel))
            .named("cancel_bisection", "Cancel it, unless it has ended"),
        Route("/attempts/{attempt}", get(attempts::get)).named("get_attempt", "An attempt"),
        Route("/attempts/{attempt}/timeline", get(attempts::timeline))
            .named("get_attempt_timeline", "The turns that its prompt set off"),
        Route("/attempts/{attempt}/tests", get(attempts::tests))
            .named("list_test_cases", "The cases in its test reports"),
        Route("/attempts/{attempt}/changes", get(attempts::changes))
            .named("get_changes", "What it changed in its workspace"),
        Route(
            "/attempts/{attempt}/workspace",
            get_with(attempts::workspace, attempts::gives_a_tar),
        )
        .named("get_workspace", "Its starting files with those changes, as a tar archive"),
        Route("/export", get_with(export::get, export::gives_rows))
            .named("export_attempts", "A flat row for each attempt"),
        Route("/sessions", get(sessions::list))
            .named("list_sessions", "Search the sessions, ingested ones too"),
        Route("/sessions/{session}", get(sessions::get)).named("get_session", "A session"),
        Route("/sessions/{session}/timeline", get(sessions::timeline))
            .named("get_session_timeline", "Its prompts, calls and answers"),
        Route("/evidence/{digest}", get_with(evidence::get, evidence::gives_content))
            .named("get_evidence", "Stored content: a PNG, or else plain text"),
        Route("/imports", post(imports::import)).named(
            "import_file",
            "Store a session log, test report or result table: plain, gzip or zstd",
        ),
        Route("/hosts", get(hosts::list)).named("list_hosts", "Every host of the config"),
        Route("/hosts/{host}", get(hosts::get))
            .named("get_host", "A host, with its environment and the changes in that"),
        Route("/hosts/{host}/{command}", post(hosts::command))
            .named("command_host", "Pause, drain or resume a host"),
        Route("/jobs/{job}", get(hosts::job)).named("get_job", "How far a job has come"),
        Route("/jobs/{job}/output", get(hosts::output))
            .named("get_job_output", "The end of what a running job has printed"),
        Route("/pull-requests", get(pull_requests::list))
            .named("list_pull_requests", "The open pull requests"),
        Route("/pull-requests/{number}/approve", post(pull_requests::approve))
            .named("approve_pull_request", "Let its head run on the hosts"),
    ]
}
