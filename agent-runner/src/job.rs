//! One job, from its claim to its clean-up.

mod steps;

use std::{convert::Infallible, fs, path::PathBuf, sync::Arc, time::Duration};

use muster_protocol::{
    DEPLOY,
    evidence::Ending,
    job::{Job, Lease, Step},
    wire::{Fault, Next},
};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::{Instrument, info, warn};

use crate::{
    abort::{Abort, fault_in},
    agents,
    client::POLL_INTERVAL,
    disk::{self, Share},
    files,
    host::{Host, Redactors},
    live::Live,
    runtime::blocking,
    scope::Scope,
    spool::{Message, Spool},
    suspend::{self, Suspended},
    tap::JobTap,
    trees::HostTree,
};

/// A job that is over by then costs no heartbeat.
const FIRST_HEARTBEAT: Duration = Duration::from_secs(1);
const HEALTH_TIMEOUT: Duration = Duration::from_secs(60);
/// At shutdown, how long evidence may take to arrive, and then how long the release may.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn run(host: Arc<Host>, job: Job) {
    info!(round = job.round.0, commit = job.commit.short(), "claimed");
    let Redactors { whole, by_line } = host.redactors(&job.secrets);
    let work = Work {
        live: Live::new(by_line),
        spool: Spool::new(&host.state.spool(), job.lease, whole),
        // Agents find their sessions by this path, and after a restore a job's number comes again.
        own_workspace: host.state.scratch().join(format!(
            "job-{}-{:08x}",
            job.lease.job,
            fastrand::u32(..)
        )),
        stop: host.shutdown.child_token(),
        host,
        job,
    };
    // In a task of its own, so that nothing that the job does can hold a heartbeat up.
    let heartbeats = keep_lease(work.host.clone(), work.job.lease, work.stop.clone());
    let heartbeats = AbortOnDropHandle::new(tokio::spawn(heartbeats.in_current_span()));
    let Work { host, job, .. } = &work;
    let share = host.disk.share(job.lease.job, &host.state.folder, job.min_free_disk);
    tokio::select! {
        () = work.carry_out(&share) => drop(heartbeats),
        never = work.live.relay(&work.host.client, work.job.lease) => match never {},
    }
    work.clean_up().await;
}

async fn keep_lease(host: Arc<Host>, lease: Lease, stop: CancellationToken) {
    let mut due = Instant::now() + FIRST_HEARTBEAT.min(lease.period / 4);
    loop {
        sleep_until(due).await;
        due = Instant::now() + POLL_INTERVAL;
        if !host.client.heartbeat(lease).await {
            return stop.cancel();
        }
    }
}

struct Work {
    host: Arc<Host>,
    job: Job,
    spool: Spool,
    live: Live,
    own_workspace: PathBuf,
    /// Ends the job's processes, but not the delivery of evidence that it already has.
    stop: CancellationToken,
}

impl Work {
    async fn carry_out(&self, share: &Share<'_>) {
        let mut step = self.job.first_step.clone();
        let Err(abort) = self.set_up_and_run(&mut step, share).await;
        // A job that could not be set up has the same to say of every step that it is given.
        while let Some(message) = report(&step, abort.clone())
            && let Ok(next) = self.send(message).await
        {
            step = next;
        }
    }

    /// Ends with [`Abort::Stopped`] when the coordinator has no more steps.
    async fn set_up_and_run(
        &self,
        step: &mut Step,
        share: &Share<'_>,
    ) -> Result<Infallible, Abort> {
        let Self { host, job, .. } = self;
        let created = self.create_folders().await;
        agents::check_secrets(&step.action)?;
        let _slot = self.unless_stopped(host.slots.take(job.slots)).await?;
        self.unless_stopped(self.make_room()).await??;
        if created.is_err() {
            // The disk may have been full until now.
            self.create_folders().await?;
        }
        let host_tree = self.unless_stopped(HostTree::of(host, job)).await??;
        let mut scope = self.scope(step, &host_tree)?;
        let works_there = job.agent_is_server && scope.workspace.starts_with(&host_tree.path);
        if job.deploy.is_some() || job.activate.is_some() || job.health.is_some() || works_there {
            host_tree.unpack().await?;
        }

        // Before any other hold on the host, so that the job keeps nothing while it waits its turn.
        let tap = JobTap::open(host, job, &scope).await?;
        scope.model_url = tap.as_ref().map(JobTap::url);
        let _lock = self.unless_stopped(host.lock_file.hold(job, &scope)).await??;
        let deploying = host.deployments.hold(host, job, &host_tree, &scope);
        let (hold, slept) = self.detecting_suspend(deploying).await;
        let mut hold = hold?;
        if let Some(mut evidence) = hold.deployment.take() {
            slept.excuse(&mut evidence.action.ending);
            *step = self.send(Message::attempt(DEPLOY, evidence)).await?;
            scope.variables = step.variables.clone();
        }
        let deployed = host_tree.commit.clone().with(hold.changes.clone());
        let installation = hold.installation();
        let variant = host
            .variants
            .hold(&host.state, job, installation, &host_tree, &deployed, &scope)
            .await?;
        self.check_health(&scope).await?;

        let image = deployed.with(variant.as_ref().and_then(|it| it.as_ref()?.changes.clone()));
        self.run_steps(step, scope, image, &host_tree, tap, share).await
    }

    /// For the commands that set the host up.
    fn scope(&self, step: &Step, tree: &HostTree) -> Result<Scope, Abort> {
        let Self { host, job, .. } = self;
        let mut scope = Scope {
            variables: step.variables.clone(),
            tree: tree.path.to_path_buf(),
            host_tree: tree.path.to_path_buf(),
            workspace: self.own_workspace.clone(),
            scratch: self.scratch(),
            state: host.state.folder.clone(),
            withheld: job.withheld.clone(),
            model_url: None,
            measures_file: None,
            spool: self.spool.clone(),
            live: self.live.clone(),
            steps: host.steps.clone(),
            stop: self.stop.clone(),
        };
        if let Some(named) = &job.workspace {
            scope.workspace = scope.path(named)?;
        }
        Ok(scope)
    }

    fn scratch(&self) -> PathBuf {
        self.own_workspace.with_extension("scratch")
    }

    /// The host is sick only if the disk is short with no job at work, and nothing left to drop.
    async fn make_room(&self) -> Result<(), Abort> {
        let Self { host, job, .. } = self;
        host.trees.drop_outdated(host, job).await;
        while self.check_disk().is_err() && host.disk.wait_for_a_job().await {}
        for with_caches in [false, true] {
            if self.check_disk().is_err() {
                host.trees.drop_spare(host, with_caches).await;
            }
        }
        self.check_disk()
    }

    /// A runner that is held up for half of its lease is more than busy.
    async fn detecting_suspend<T>(&self, work: impl Future<Output = T>) -> (T, Suspended) {
        suspend::during(self.job.lease.period / 2, work).await
    }

    async fn create_folders(&self) -> Result<(), Abort> {
        let (spool, workspace) = (self.spool.clone(), self.own_workspace.clone());
        let created = blocking(move || spool.create().and_then(|()| fs::create_dir_all(workspace)));
        created.await.map_err(|error| {
            let folder = self.host.state.folder.display();
            Abort::fault(format!("its runner cannot write to {folder}: {error}"))
        })
    }

    fn check_disk(&self) -> Result<(), Abort> {
        disk::check(&self.host.state.folder, self.job.min_free_disk)
    }

    async fn check_health(&self, scope: &Scope) -> Result<(), Abort> {
        let Some(line) = &self.job.health else { return Ok(()) };
        let scope = scope.on_host();
        let command = scope.shell(line, &scope.tree);
        let health = scope.execute(Fault::HEALTH, command, HEALTH_TIMEOUT).await?;
        fault_in(health).map_err(Abort::Sickness)
    }

    /// Delivers `message` and waits for the next step.
    async fn send(&self, message: Message) -> Result<Step, Abort> {
        if !self.host.state.is_intact() {
            // The job has lost its files, so whatever it says is in doubt. It is handed back.
            self.host.shutdown.cancel();
            return Err(Abort::Stopped);
        }
        let client = &self.host.client;
        let refused = |refused| {
            warn!("giving the job up: {refused}");
            Abort::Stopped
        };
        self.with_shutdown_timeout(self.live.catch_up(client, &self.job)).await;
        let delivery = self.with_shutdown_timeout(self.spool.deliver(client, message)).await;
        let (message, mut next) = delivery.ok_or(Abort::Stopped)?.map_err(refused)?;
        loop {
            match (next, &message) {
                (Next::Step(step), _) if !self.stop.is_cancelled() => return Ok(*step),
                (Next::Wait, Message::Attempt(attempt)) => {
                    let again = async {
                        sleep(POLL_INTERVAL).await;
                        client.attempt(self.job.lease, attempt).await
                    };
                    next = self.unless_stopped(again).await?.map_err(refused)?;
                }
                _ => return Err(Abort::Stopped),
            }
        }
    }

    async fn clean_up(&self) {
        let release = self.with_shutdown_timeout(self.host.client.release(self.job.lease));
        // A release that does not get through is left for the next runner to send.
        let is_settled = !self.host.shutdown.is_cancelled() || release.await.is_some();
        let (spool, folders) = (self.spool.clone(), [self.own_workspace.clone(), self.scratch()]);
        blocking(move || {
            folders.iter().for_each(|folder| files::remove_folder(folder));
            if is_settled && !spool.has_unsent() {
                spool.remove();
            }
        })
        .await;
    }

    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Abort> {
        self.stop.run_until_cancelled(work).await.ok_or(Abort::Stopped)
    }

    /// Waits for `request` without limit, unless the runner is shutting down.
    async fn with_shutdown_timeout<T>(&self, request: impl Future<Output = T>) -> Option<T> {
        let limit = async {
            self.host.shutdown.cancelled().await;
            sleep(SHUTDOWN_TIMEOUT).await;
        };
        tokio::select! {
            answer = request => Some(answer),
            () = limit => None,
        }
    }
}

fn report(step: &Step, abort: Abort) -> Option<Message> {
    let ending = match abort {
        Abort::Stopped => return None,
        Abort::Failed(reason) => Ending::Failed { reason },
        Abort::Error(reason) => Ending::Error { reason },
        Abort::Fault(fault) => {
            warn!("the host cannot work: {}", fault.reason);
            return Some(Message::Fault(fault));
        }
        Abort::Sickness(fault) => {
            warn!("the host cannot work for now: {}", fault.reason);
            return Some(Message::Sickness(fault));
        }
    };
    Some(Message::bare(&step.scenario, ending))
}
