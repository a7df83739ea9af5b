//! A rig of coordinator, runner and scratch folder, and short ways to describe jobs.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use axum::Router;
use muster_protocol::{
    Digest, JobId, RoundNumber, blob,
    evidence::{Ending, Evidence},
    job::{Action, Collect, Job, Lease, Step, View},
    template::{Variables, var},
};
use muster_runner::{Error, Options};
use tempfile::TempDir;
use tokio::{
    net::TcpListener,
    process::Command,
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::coordinator::{self, HOST, Ledger, Shared, TOKEN};

/// Only there to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

const TREE: [(&str, &str); 3] = [
    ("agent.sh", "#!/bin/sh\necho \"from the tree: $1\"\n"),
    ("seed/index.html", "<h1>Seed</h1>"),
    ("seed/notes.txt", "aaaa"),
];

pub struct Rig {
    pub ledger: Shared,
    pub url: String,
    folder: TempDir,
    runner: Option<(CancellationToken, JoinHandle<Result<(), Error>>)>,
}

impl Rig {
    pub async fn start() -> Self {
        let mut rig = Self::without_runner().await;
        rig.start_runner();
        rig
    }

    pub async fn without_runner() -> Self {
        let ledger = Shared::default();
        let url = serve(coordinator::router(ledger.clone())).await;
        Self { ledger, url, folder: tempfile::tempdir().unwrap(), runner: None }
    }

    pub fn start_runner(&mut self) {
        let (url, token) = (self.url.clone(), TOKEN.to_owned());
        let (options, shutdown) = (
            Options { url, token, trust: Default::default(), state: self.path("state") },
            CancellationToken::new(),
        );
        self.runner = Some((shutdown.clone(), tokio::spawn(muster_runner::run(options, shutdown))));
    }

    pub async fn stop_runner(&mut self) {
        let (shutdown, runner) = self.runner.take().unwrap();
        shutdown.cancel();
        timeout(PATIENCE, runner).await.unwrap().unwrap().unwrap();
    }

    /// Commands know the folder as `$MUSTER_VAR_DIR`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn host_path(&self, name: &str) -> PathBuf {
        self.path("state/hosts").join(HOST).join(name)
    }

    pub fn queue(&self, steps: Vec<Step>, adjust: impl FnOnce(&mut Job)) -> JobId {
        let id = JobId(self.ledger.borrow().steps.len() as i64 + 1);
        let mut packed = Vec::new();
        let mut job = Job {
            lease: Lease { job: id, token: Uuid::new_v4(), period: Duration::from_secs(60) },
            round: RoundNumber(1),
            round_created: 0,
            oldest_open_round: None,
            view: View::default(),
            agent_is_server: false,
            tap: None,
            commit: "a".repeat(40).parse().unwrap(),
            tree: blob::pack(&archive()[..], &mut packed, u64::MAX).unwrap().digest,
            slots: 1,
            min_free_disk: 0,
            lock: None,
            deploy: None,
            activate: None,
            health: None,
            workspace: None,
            workspace_from: None,
            workspace_archive: None,
            keeps_changes: false,
            is_followed: false,
            secrets: Vec::new(),
            withheld: Vec::new(),
            first_step: steps[0].clone(),
        };
        adjust(&mut job);

        let variables = Variables::default()
            .with(var::COMMIT, &job.commit)
            .with(var::MARKER, format!("m{id}"))
            .with(var::SESSION, format!("S{id}"))
            .with("host.vars.dir", self.folder.path().display());
        job.first_step.variables = variables.clone();
        let steps = steps.into_iter().map(|step| Step { variables: variables.clone(), ..step });
        self.ledger.send_modify(|ledger| {
            ledger.steps.insert(id, steps.collect());
            ledger.trees.insert(id, packed);
            ledger.queue.push_back(job);
        });
        id
    }

    /// The evidence of each of the job's attempts, a deployment included.
    pub async fn finished(&self, job: JobId) -> Vec<Evidence> {
        self.until(|ledger| ledger.over.contains(&job)).await;
        let ledger = self.ledger.borrow();
        let attempts = ledger.attempts.iter().filter(|(id, _)| *id == job);
        attempts.map(|(_, attempt)| attempt.evidence.clone()).collect()
    }

    pub async fn job(&self, steps: Vec<Step>, adjust: impl FnOnce(&mut Job)) -> Vec<Evidence> {
        self.finished(self.queue(steps, adjust)).await
    }

    pub async fn attempt(&self, step: Step) -> Evidence {
        self.job(vec![step], |_| {}).await.remove(0)
    }

    pub async fn until(&self, condition: impl FnMut(&Ledger) -> bool) {
        drop(timeout(PATIENCE, self.ledger.subscribe().wait_for(condition)).await.unwrap());
    }

    pub fn text(&self, blob: Option<Digest>) -> String {
        String::from_utf8(self.ledger.borrow().blobs[&blob.unwrap()].clone()).unwrap()
    }

    /// Waits for a command to write a line to the file.
    pub async fn line_in(&self, name: &str) -> String {
        let read = || fs::read_to_string(self.path(name)).unwrap_or_default();
        eventually(async || read().ends_with('\n')).await;
        read().trim().to_owned()
    }
}

pub async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

fn archive() -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, content) in TREE {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(if path.ends_with(".sh") { 0o775 } else { 0o664 });
        builder.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn step(action: Action) -> Step {
    let (variables, collect) = (Variables::default(), Collect::default());
    Step {
        scenario: "try".to_owned(),
        variables,
        reload: None,
        action,
        timeout: PATIENCE,
        collect,
        leaves: None,
        is_last: false,
    }
}

pub fn run(line: &str) -> Step {
    step(Action::Run { line: line.into() })
}

#[track_caller]
pub fn failure(evidence: &Evidence) -> &str {
    let Ending::Failed { reason } = &evidence.action.ending else { panic!("{evidence:?}") };
    reason
}

#[track_caller]
pub fn error(evidence: &Evidence) -> &str {
    let Ending::Error { reason } = &evidence.action.ending else { panic!("{evidence:?}") };
    reason
}

pub async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !condition().await {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(PATIENCE, wait).await.unwrap();
}

/// A zombie does not count: reaping an orphan is up to the system.
pub async fn is_alive(pid: &str) -> bool {
    assert!(pid.trim().parse::<u32>().is_ok(), "{pid:?}");
    let listed = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().await.unwrap();
    listed.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

pub fn is_empty(folder: &Path) -> bool {
    folder.read_dir().unwrap().next().is_none()
}
