//! The routes that show hosts and their jobs, and take hosts out of service.

use axum::{Json, extract::State};
use muster_protocol::{JobId, wire::LiveOutput};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, ApiError, App, extract::Path};
use crate::{
    engine::{self, Command},
    model::config::runner_of,
    report::{fleet::Fleet, host_history::HostHistory},
    store::{
        live_outputs,
        progress::{self, JobProgress},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Commanded {
    host: String,
    command: Command,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfHost {
    host: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfJob {
    pub job: JobId,
}

pub async fn list(app: State<App>) -> Answer<Json<Fleet>> {
    Ok(Json(Fleet::load(&mut *app.coordinator.db().await?, &*app.config()?).await?))
}

pub async fn get(
    app: State<App>,
    Path(OfHost { host }): Path<OfHost>,
) -> Answer<Json<HostHistory>> {
    let status =
        list(app.clone()).await?.0.hosts.into_iter().find(|it| it.name == runner_of(&host));
    let status = status.ok_or_else(|| no_host(&host))?;
    Ok(Json(HostHistory::load(&mut *app.coordinator.db().await?, status).await?))
}

fn no_host(name: &str) -> ApiError {
    ApiError::not_found(format!("there is no host `{name}`"))
}

pub async fn job(app: State<App>, Path(OfJob { job }): Path<OfJob>) -> Answer<Json<JobProgress>> {
    let found = progress::of_job(&mut *app.coordinator.db().await?, job).await?;
    found.map(Json).ok_or_else(|| ApiError::not_found(format!("there is no job {job}")))
}

pub async fn command(
    app: State<App>,
    Path(Commanded { host, command }): Path<Commanded>,
) -> Answer<Json<Fleet>> {
    if !app.config()?.runners().contains_key(&*host) {
        return Err(no_host(&host));
    }
    engine::command(app.pool(), &host, command).await?;
    let mut fleet = list(app).await?;
    fleet.hosts.retain(|it| it.name == host);
    Ok(fleet)
}

pub async fn output(app: State<App>, Path(OfJob { job }): Path<OfJob>) -> Answer<Json<LiveOutput>> {
    Ok(Json(live_outputs::get(&mut *app.coordinator.db().await?, job).await?))
}
