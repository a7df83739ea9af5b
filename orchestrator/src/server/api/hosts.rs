//! The routes that show hosts and their jobs, and take hosts out of service.

use aide::axum::{
    ApiRouter,
    routing::{get_with, post_with},
};
use axum::{Json, extract::State};
use muster_protocol::{JobId, wire::LiveOutput};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, ApiError, App, extract::Path, openapi::named};
use crate::{
    engine::{self, Command},
    report::fleet::Fleet,
    store::{
        live_outputs,
        progress::{self, JobProgress},
    },
};

#[derive(Deserialize, JsonSchema)]
struct Commanded {
    host: String,
    command: Command,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfJob {
    pub job: JobId,
}

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/api/v1/hosts", get_with(list, named("list_hosts", "Every host of the config")))
        .api_route(
            "/api/v1/hosts/{host}/{command}",
            post_with(command, named("command_host", "Pause, drain or resume a host")),
        )
        .api_route(
            "/api/v1/jobs/{job}",
            get_with(get_job, named("get_job", "How far a job has come")),
        )
        .api_route(
            "/api/v1/jobs/{job}/output",
            get_with(output, named("get_job_output", "The end of what a running job has printed")),
        )
}

pub async fn fleet(app: &App) -> Answer<Fleet> {
    Ok(Fleet::load(&mut *app.coordinator.db().await?, &*app.config()?).await?)
}

pub async fn job(app: &App, job: JobId) -> Answer<JobProgress> {
    let found = progress::of_job(&mut *app.coordinator.db().await?, job).await?;
    found.ok_or_else(|| ApiError::not_found(format!("there is no job {job}")))
}

async fn list(app: State<App>) -> Answer<Json<Fleet>> {
    fleet(&app).await.map(Json)
}

async fn command(
    app: State<App>,
    Path(Commanded { host, command }): Path<Commanded>,
) -> Answer<Json<Fleet>> {
    if !app.config()?.runners().contains_key(&*host) {
        return Err(ApiError::not_found(format!("there is no host `{host}`")));
    }
    engine::command(app.pool(), &host, command).await?;
    Ok(Json(fleet(&app).await?.only(&host)))
}

async fn get_job(app: State<App>, Path(of): Path<OfJob>) -> Answer<Json<JobProgress>> {
    job(&app, of.job).await.map(Json)
}

async fn output(app: State<App>, Path(OfJob { job }): Path<OfJob>) -> Answer<Json<LiveOutput>> {
    Ok(Json(live_outputs::get(&mut *app.coordinator.db().await?, job).await?))
}
