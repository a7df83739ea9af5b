//! A stand-in coordinator: it hands out the jobs that a test queues, and records what comes back.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io,
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, Request, State},
    http::StatusCode,
    middleware::{self, Next as Inner},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use muster_protocol::{
    DEPLOY, Digest, JobId, blob,
    evidence::Ending,
    job::{Job, Step},
    wire::{
        self, Attempt, Fault, Heartbeat, Identity, Inspect, Inspected, LiveOutput, Next, route,
    },
};
use serde_json::json;
use tokio::sync::watch;

pub const HOST: &str = "tower";
pub const TOKEN: &str = "the-hosts-token";

#[derive(Default)]
pub struct Ledger {
    pub queue: VecDeque<Job>,
    /// What is left of each job, from its first step on.
    pub steps: HashMap<JobId, VecDeque<Step>>,
    pub trees: HashMap<JobId, Vec<u8>>,
    /// The status with which to refuse requests whose path has the given text.
    pub refuse: Option<(&'static str, StatusCode)>,
    /// What a proxy answers in the coordinator's place.
    pub proxy: Option<StatusCode>,
    /// The job whose action is of a kind that no runner knows.
    pub from_the_future: Option<JobId>,
    /// How many attempts to answer with [`Next::Wait`].
    pub waits: usize,
    /// The answers to the next inspections.
    pub inspected: VecDeque<Inspected>,

    pub requests: Vec<String>,
    pub blobs: HashMap<Digest, Vec<u8>>,
    pub outputs: Vec<LiveOutput>,
    pub attempts: Vec<(JobId, Attempt)>,
    pub inspections: Vec<Inspect>,
    pub faults: Vec<Fault>,
    pub released: Vec<JobId>,
    pub over: HashSet<JobId>,
}

impl Ledger {
    pub fn count(&self, path: &str) -> usize {
        self.requests.iter().filter(|request| request.contains(path)).count()
    }
}

pub type Shared = watch::Sender<Ledger>;

pub fn router(ledger: Shared) -> Router {
    Router::new()
        .route(route::IDENTITY, get(async || Json(Identity { host: HOST.to_owned() })))
        .route(route::CLAIM, post(claim))
        .route(route::HEARTBEAT, post(heartbeat))
        .route(route::TREE, get(tree))
        .route(route::BLOB, put(store_blob))
        .route(route::OUTPUT, put(output))
        .route(route::INSPECT, post(inspect))
        .route(route::ATTEMPTS, post(attempt))
        .route(route::FAULT, post(fault))
        .route(route::SICKNESS, post(fault))
        .route(route::RELEASE, post(release))
        .layer(middleware::from_fn_with_state(ledger.clone(), admit))
        .with_state(ledger)
}

async fn admit(State(ledger): State<Shared>, request: Request, inner: Inner) -> Response {
    let (path, headers) = (request.uri().path().to_owned(), request.headers());
    assert_eq!(headers[wire::VERSION_HEADER], wire::VERSION.to_string());
    assert_eq!(headers.contains_key(wire::LEASE_HEADER), path.contains("/jobs/"));

    let mut refusal = ledger.borrow().refuse.filter(|(part, _)| path.contains(part));
    if headers["authorization"] != format!("Bearer {TOKEN}") {
        refusal = Some(("", StatusCode::UNAUTHORIZED));
    }
    let proxy = ledger.borrow().proxy;
    ledger.send_modify(|ledger| ledger.requests.push(path));
    if let Some(status) = proxy {
        return (status, "no such backend").into_response();
    }
    match refusal {
        Some((_, status)) => {
            let error = json!({"error": {"code": "no", "message": "the stand-in says no"}});
            (status, Json(error)).into_response()
        }
        None => inner.run(request).await,
    }
}

async fn claim(State(ledger): State<Shared>) -> Response {
    drop(ledger.subscribe().wait_for(|ledger| !ledger.queue.is_empty()).await);
    let mut job = None;
    ledger.send_modify(|ledger| job = ledger.queue.pop_front());
    let Some(job) = job else { return StatusCode::NO_CONTENT.into_response() };
    let mut sent = json!(job);
    if ledger.borrow().from_the_future == Some(job.lease.job) {
        sent["first_step"]["action"] = json!({"kind": "teleport"});
    }
    Json(sent).into_response()
}

async fn heartbeat(State(ledger): State<Shared>, Path(job): Path<JobId>) -> Json<Heartbeat> {
    Json(Heartbeat { leased: !ledger.borrow().over.contains(&job) })
}

async fn tree(State(ledger): State<Shared>, Path(job): Path<JobId>) -> Vec<u8> {
    ledger.borrow().trees[&job].clone()
}

async fn store_blob(
    State(ledger): State<Shared>,
    Path((_, digest)): Path<(JobId, Digest)>,
    packed: Bytes,
) -> StatusCode {
    let mut plain = Vec::new();
    io::copy(&mut blob::reader(&packed[..]).unwrap(), &mut plain).unwrap();
    assert_eq!(Digest::of(&plain), digest);
    ledger.send_modify(|ledger| drop(ledger.blobs.insert(digest, plain)));
    StatusCode::NO_CONTENT
}

async fn output(State(ledger): State<Shared>, Json(output): Json<LiveOutput>) -> StatusCode {
    ledger.send_modify(|ledger| ledger.outputs.push(output));
    StatusCode::NO_CONTENT
}

async fn inspect(State(ledger): State<Shared>, Json(inspect): Json<Inspect>) -> Json<Inspected> {
    let mut answer = None;
    ledger.send_modify(|ledger| {
        assert!(ledger.blobs.contains_key(&inspect.snapshot));
        ledger.inspections.push(inspect);
        answer = ledger.inspected.pop_front();
    });
    Json(answer.unwrap())
}

async fn attempt(
    State(ledger): State<Shared>,
    Path(job): Path<JobId>,
    Json(attempt): Json<Attempt>,
) -> Json<Next> {
    let mut next = Next::Wait;
    ledger.send_modify(|ledger| {
        ledger.blobs.extend(attempt.inline.clone().map(|text| (Digest::of(&text), text.into())));
        assert!(attempt.evidence.blobs().iter().all(|blob| ledger.blobs.contains_key(blob)));
        if ledger.waits > 0 {
            ledger.waits -= 1;
            return;
        }
        if attempt.scenario != DEPLOY {
            ledger.steps.get_mut(&job).unwrap().pop_front();
        } else if attempt.evidence.action.ending != Ending::Completed {
            // As with a real coordinator, a failed deployment ends the host's other jobs.
            ledger.over.extend(ledger.steps.keys());
        }
        next = match ledger.steps[&job].front().filter(|_| !ledger.over.contains(&job)) {
            Some(step) => Next::Step(Box::new(step.clone())),
            None => {
                ledger.over.insert(job);
                Next::Stop
            }
        };
        ledger.attempts.push((job, attempt));
    });
    Json(next)
}

async fn fault(
    State(ledger): State<Shared>,
    Path(job): Path<JobId>,
    Json(fault): Json<Fault>,
) -> StatusCode {
    ledger.send_modify(|ledger| {
        ledger.faults.push(fault);
        ledger.over.insert(job);
    });
    StatusCode::NO_CONTENT
}

async fn release(State(ledger): State<Shared>, Path(job): Path<JobId>) -> StatusCode {
    ledger.send_modify(|ledger| ledger.released.push(job));
    StatusCode::NO_CONTENT
}
