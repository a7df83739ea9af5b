//! The page of a job, with its output while it runs.

use askama::Template;
use axum::extract::State;
use muster_protocol::wire::LiveOutput;

use super::{Frame, Page, html, show};
use crate::{
    model::config::runner_of,
    report::fleet::HostState,
    server::api::{
        App,
        extract::Path,
        hosts::{self, OfJob},
    },
    store::{
        live_outputs,
        progress::{JobProgress, JobState},
    },
};

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage {
    frame: Frame,
    job: JobProgress,
    /// That of its host, if that keeps it in the queue.
    held_by: Option<HostState>,
    /// Whether its output's start is missing.
    is_cut: bool,
    output: String,
}

pub(super) async fn page(app: State<App>, frame: Frame, of: Path<OfJob>) -> Page {
    let job = hosts::job(app.clone(), of).await?.0;
    let mut held_by = None;
    if job.state == JobState::Queued {
        let hosts = hosts::list(app.clone()).await?.0.hosts;
        let state = hosts.iter().find(|it| it.name == runner_of(&job.host)).map(|it| it.state);
        held_by = state.filter(|state| *state != HostState::Idle);
    }
    let LiveOutput { start, text, unfinished } =
        live_outputs::get(&mut *app.coordinator.db().await?, job.job).await?;
    html(&JobPage {
        frame,
        job,
        held_by,
        is_cut: start > 0,
        output: show::printed(&(text + &unfinished)),
    })
}
