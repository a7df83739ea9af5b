//! The pages of the fleet, and of a job while it runs.

use askama::Template;
use axum::extract::State;
use muster_protocol::{Commit, wire::LiveOutput};

use super::{Frame, Page, html, show};
use crate::{
    report::fleet::{Fleet, HostState},
    server::api::{
        App,
        extract::Path,
        hosts::{self, OfJob},
    },
    store::{live_outputs, progress::JobProgress},
};

#[derive(Template)]
#[template(path = "hosts.html")]
struct HostsPage {
    frame: Frame,
    fleet: Fleet,
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage {
    frame: Frame,
    job: JobProgress,
    output: LiveOutput,
}

pub(super) async fn page(app: State<App>, frame: Frame) -> Page {
    html(&HostsPage { frame, fleet: hosts::list(app).await?.0 })
}

pub(super) async fn job(app: State<App>, frame: Frame, of: Path<OfJob>) -> Page {
    let job = hosts::job(app.clone(), of).await?.0;
    let output = live_outputs::get(&mut *app.coordinator.db().await?, job.job).await?;
    html(&JobPage { frame, job, output })
}
