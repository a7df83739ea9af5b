//! The routes that runners use.

use std::{io, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use futures_util::stream;
use muster_protocol::{
    Digest, JobId,
    blob::MAX_EVIDENCE_BYTES,
    job::Job,
    wire::{
        self, Attempt, Claim, Fault, Heartbeat, Identity, Inspect, Inspected, LiveOutput, Next,
        route,
    },
};
use muster_runner::runtime::blocking;

use super::{
    Answer, ApiError, App,
    auth::{bearer, text},
    extract::{Body as Sent, Path},
    receiving::{receive, too_large},
};
use crate::{
    engine::{Coordinator, Credentials, HostTrouble},
    model::packed::Packed,
    store::{self, blobs, live_outputs, queue::Runner},
};

pub(super) const MAX_JSON_BYTES: usize = 8 << 20;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(route::IDENTITY, get(async |Runner { host, .. }| Json(Identity { host })))
        .route(route::CLAIM, post(claim))
        .route(route::HEARTBEAT, post(heartbeat))
        .route(route::TREE, get(tree))
        .route(route::WORKSPACE, get(workspace))
        .route(route::CHECK_FILES, get(check_files))
        .route(route::BLOB, put(blob))
        .route(route::OUTPUT, put(output))
        .route(route::INSPECT, post(inspect))
        .route(route::ATTEMPTS, post(attempt))
        .route(route::FAULT, post(|app, job, sent| fault(app, job, sent, HostTrouble::Fault)))
        .route(route::SICKNESS, post(|app, job, sent| fault(app, job, sent, HostTrouble::Sick)))
        .route(route::RELEASE, post(release))
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
}

async fn claim(
    State(app): State<App>,
    runner: Runner,
    headers: HeaderMap,
    Sent(claim): Sent<Claim>,
) -> Answer<Response> {
    let token = bearer(&headers).unwrap_or_default();
    let (host, wants_list) = (runner.host.clone(), claim.up_to.is_some());
    let jobs = app.coordinator.claim(runner, token, claim).await?;
    let jobs = within_its_means(&app.coordinator, host, jobs, &headers).await?;
    let Some(job) = jobs.first() else { return Ok(StatusCode::NO_CONTENT.into_response()) };
    Ok(if wants_list { Json(jobs).into_response() } else { Json(job).into_response() })
}

/// A runner ignores what it does not know, so a job that it would get wrong is its host's fault.
async fn within_its_means(
    coordinator: &Coordinator,
    host: String,
    jobs: Vec<Job>,
    headers: &HeaderMap,
) -> Answer<Vec<Job>> {
    let features = text(headers, wire::FEATURES_HEADER).unwrap_or_default();
    let has = |feature: &str| features.split(',').any(|one| one.trim() == feature);
    if wire::FEATURES.iter().all(|feature| has(feature)) {
        return Ok(jobs);
    }
    for Job { lease, .. } in &jobs {
        let credentials = Credentials { host: host.clone(), job: lease.job, token: lease.token };
        let job = coordinator.job(&credentials).await?;
        let planned = coordinator.planned(&mut *coordinator.db().await?, job.round).await?;
        let mut wanted = planned.plan.features_for(job.work()).into_iter();
        if let Some((_, what)) = wanted.find(|(feature, _)| !has(feature)) {
            let reason = format!("its runner is too old for {what}; update muster-runner there");
            let fault = Fault { reason, output: None };
            coordinator.submit_fault(&credentials, fault, HostTrouble::Fault).await?;
            return Ok(Vec::new());
        }
    }
    Ok(jobs)
}

async fn heartbeat(State(app): State<App>, credentials: Credentials) -> Answer<Json<Heartbeat>> {
    Ok(Json(app.coordinator.heartbeat(&credentials).await?))
}

async fn tree(app: State<App>, credentials: Credentials) -> Answer<Body> {
    let coordinator = app.0.coordinator;
    let job = coordinator.job(&credentials).await?;
    let tree = coordinator.planned(&mut *coordinator.db().await?, job.source_round()).await?.tree;
    Ok(download(coordinator, tree))
}

async fn workspace(app: State<App>, credentials: Credentials) -> Answer<Body> {
    let coordinator = app.0.coordinator;
    let job = coordinator.job(&credentials).await?;
    let planned = coordinator.planned(&mut *coordinator.db().await?, job.round).await?;
    let archive = planned.plan.workspace_of(&job.chain);
    let archive =
        archive.ok_or_else(|| ApiError::bad_request("this job has no workspace archive"))?;
    Ok(download(coordinator, archive))
}

async fn check_files(
    app: State<App>,
    credentials: Credentials,
    Path((_, digest)): Path<(JobId, Digest)>,
) -> Answer<Body> {
    let coordinator = app.0.coordinator;
    let job = coordinator.job(&credentials).await?;
    let planned = coordinator.planned(&mut *coordinator.db().await?, job.round).await?;
    let step = job.step.and_then(|step| planned.plan.scenarios.get(&step));
    if !step.is_some_and(|step| step.check_files.values().flatten().any(|it| *it == digest)) {
        return Err(ApiError::bad_request("no check of this job's step has these files"));
    }
    Ok(download(coordinator, digest))
}

/// With a connection for each chunk, so that a slow download holds none.
fn download(coordinator: Arc<Coordinator>, blob: Digest) -> Body {
    let chunks = stream::try_unfold((coordinator, 0), move |(coordinator, position)| async move {
        let chunk = blobs::chunk(&mut *coordinator.db().await?, blob, position).await?;
        Ok::<_, store::Error>(chunk.map(|chunk| (chunk, (coordinator, position + 1))))
    });
    Body::from_stream(chunks)
}

async fn blob(
    State(app): State<App>,
    credentials: Credentials,
    Path((_, digest)): Path<(JobId, Digest)>,
    body: Body,
) -> Answer<StatusCode> {
    app.coordinator.job(&credentials).await?;

    let mut packed = Packed::new();
    receive(body, packed.writer()).await?;

    let (measured, packed) = blocking(move || (packed.measure(MAX_EVIDENCE_BYTES), packed)).await;
    let blob = measured.map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => too_large(),
        _ => ApiError::bad_request(format!("the body is not a zstd stream: {error}")),
    })?;
    if blob.digest != digest {
        return Err(ApiError::bad_request(format!(
            "the content's digest is {}, not {digest}",
            blob.digest
        )));
    }
    blobs::insert(&mut *app.coordinator.db().await?, blob, packed).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn output(
    State(app): State<App>,
    credentials: Credentials,
    Sent(output): Sent<LiveOutput>,
) -> Answer<StatusCode> {
    let job = app.coordinator.job(&credentials).await?;
    if output.text.len().max(output.unfinished.len()) > LiveOutput::MAX_BYTES {
        let limit = LiveOutput::MAX_BYTES >> 10;
        return Err(ApiError::too_large(format!("live output may hold {limit} KiB")));
    }
    live_outputs::replace(&mut *app.coordinator.db().await?, job.id, &output).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn inspect(
    State(app): State<App>,
    credentials: Credentials,
    Sent(inspect): Sent<Inspect>,
) -> Answer<Json<Inspected>> {
    Ok(Json(app.coordinator.inspect(&credentials, &inspect).await?))
}

async fn attempt(
    State(app): State<App>,
    credentials: Credentials,
    Sent(attempt): Sent<Attempt>,
) -> Answer<Json<Next>> {
    Ok(Json(app.coordinator.submit_attempt(&credentials, &attempt).await?))
}

async fn fault(
    State(app): State<App>,
    credentials: Credentials,
    Sent(fault): Sent<Fault>,
    trouble: HostTrouble,
) -> Answer<StatusCode> {
    app.coordinator.submit_fault(&credentials, fault, trouble).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn release(State(app): State<App>, credentials: Credentials) -> Answer<StatusCode> {
    app.coordinator.release(&credentials).await?;
    Ok(StatusCode::NO_CONTENT)
}
