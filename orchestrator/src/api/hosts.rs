//! The routes that show hosts, and take them out of service.

use axum::{
    Json, Router,
    extract::{Path, State},
    routing::{get, post},
};
use muster_protocol::{JobId, wire::LiveOutput};

use super::{ApiError, App, InPath};
use crate::{
    coordinator::{self, Command},
    report::fleet::Fleet,
    store::live_outputs,
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/v1/hosts", get(list))
        .route("/api/v1/hosts/{host}/{command}", post(command))
        .route("/api/v1/jobs/{job}/output", get(output))
}

async fn list(app: State<App>) -> Result<Json<Fleet>, ApiError> {
    let config = app.project()?.config();
    Ok(Json(Fleet::load(&mut *app.coordinator.db().await?, &config).await?))
}

async fn command(
    app: State<App>,
    path: InPath<(String, Command)>,
) -> Result<Json<Fleet>, ApiError> {
    let Path((host, command)) = path?;
    if !app.project()?.config().runners().contains_key(&*host) {
        return Err(ApiError::not_found(format!("there is no host `{host}`")));
    }
    coordinator::command(app.coordinator.pool(), &host, command).await?;
    list(app).await.map(|Json(fleet)| Json(fleet.only(&host)))
}

async fn output(app: State<App>, job: InPath<JobId>) -> Result<Json<LiveOutput>, ApiError> {
    Ok(Json(live_outputs::get(&mut *app.coordinator.db().await?, job?.0).await?))
}
