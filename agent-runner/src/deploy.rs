//! Keeps the host on one commit at a time, and remembers which.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use muster_protocol::{
    Commit, RoundNumber,
    evidence::{Ending, Execution},
    job::{Deploy, Job},
    template::Variables,
};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};
use tracing::{info, warn};

use crate::{
    abort::{Abort, OrError},
    files,
    host::Host,
    process::Finished,
    runtime::blocking,
    scope::Scope,
    state::State,
    teardown::{Teardown, joined},
};

const CANNOT_RECORD: &str = "the runner cannot record what is deployed";

#[derive(Default)]
pub struct Deployments {
    /// Jobs decide one at a time whether to deploy. It guards the round of the last deployment,
    /// if that one failed.
    turn: Mutex<Option<RoundNumber>>,
    /// Shared by the jobs at work, and exclusive during a deployment.
    installation: RwLock<Installation>,
}

/// Changes with each deployment.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Installation(u64);

/// Keeps other commits off the host.
pub struct DeployGuard<'a> {
    /// Present if `deploy.run` ran for this job.
    pub deployment: Option<Execution>,
    installation: RwLockReadGuard<'a, Installation>,
    /// After a failure, other jobs wait until the coordinator has heard of it.
    _turn: Option<MutexGuard<'a, Option<RoundNumber>>>,
}

impl DeployGuard<'_> {
    pub fn installation(&self) -> Installation {
        *self.installation
    }
}

impl Deployments {
    /// Deploys the job's commit, unless the host has it.
    pub async fn hold(
        &self,
        host: &Host,
        job: &Job,
        scope: &Scope,
    ) -> Result<DeployGuard<'_>, Abort> {
        let mut failed_in = scope.unless_stopped(self.turn.lock()).await?;

        let wanted = job.deploy.as_ref().map(|deploy| (deploy, Record::of(job, deploy, scope)));
        let (deploy, record) = match wanted {
            Some((deploy, record)) if !is_in_place(&host.state, deploy, &record, scope).await? => {
                (deploy, record)
            }
            _ => {
                let installation = self.installation.read().await;
                return Ok(DeployGuard { deployment: None, installation, _turn: None });
            }
        };
        // The coordinator ends the jobs of a round whose deployment failed. If it keeps this one,
        // that failure did not count, and to wait for the end would be to wait for ever.
        if *failed_in == Some(job.round)
            && !scope.unless_stopped(host.client.heartbeat(job.lease)).await?
        {
            return Err(Abort::Stopped);
        }

        let mut drained = scope.unless_stopped(self.installation.write()).await?;
        drained.0 += 1;
        let deployment = scope.record(install(&host.state, deploy, record, scope).await?).await?;
        *failed_in = (deployment.ending != Ending::Completed).then_some(job.round);
        Ok(DeployGuard {
            deployment: Some(deployment),
            installation: drained.downgrade(),
            _turn: failed_in.is_some().then_some(failed_in),
        })
    }
}

/// What a deployment put on the host.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub commit: Commit,
    line: String,
    round: RoundNumber,
}

impl Record {
    fn of(job: &Job, deploy: &Deploy, scope: &Scope) -> Self {
        // Only the host's own values count. A marker, say, would make every job deploy.
        let values = deploy.run.variables().fold(Variables::default(), |values, name| {
            let value = scope.variables.get(name).filter(|_| name.starts_with("host."));
            values.with(name, value.unwrap_or(name))
        });
        let line = deploy.run.render(&values).expect("each of its variables has a value");
        Self { commit: job.commit.clone(), line, round: job.round }
    }

    pub async fn load(state: &State) -> Option<Self> {
        let path = state.deployed();
        blocking(move || files::read_json(&path)).await.ok()
    }
}

async fn is_in_place(
    state: &State,
    deploy: &Deploy,
    wanted: &Record,
    scope: &Scope,
) -> Result<bool, Abort> {
    let is_recorded = Record::load(state).await.is_some_and(|held| {
        (held.commit == wanted.commit && held.line == wanted.line)
            && (!deploy.again || held.round == wanted.round)
    });
    if !is_recorded {
        return Ok(false);
    }
    match verify(deploy, &wanted.commit, scope).await?.map(|verified| verified.ending) {
        None | Some(Ending::Completed) => Ok(true),
        Some(Ending::Failed { reason } | Ending::Error { reason }) => {
            warn!("deploying again: {reason}");
            Ok(false)
        }
    }
}

async fn install(
    state: &State,
    deploy: &Deploy,
    record: Record,
    scope: &Scope,
) -> Result<Finished, Abort> {
    let path = state.deployed();
    blocking(move || forget(&path)).await.or_error(CANNOT_RECORD)?;
    let torn_down = match Teardown::owed(state).await {
        Some(teardown) => teardown.run(state, scope).await?,
        None => Vec::new(),
    };
    Teardown::promise(state, deploy, scope).await.or_error(CANNOT_RECORD)?;

    info!("deploying {}", record.commit.short());
    let command = scope.shell(&deploy.run, &scope.tree);
    let process = scope.process("deploy.run", deploy.timeout);
    let mut deployment = process.run_leaving_services(command, state.deploy_log()).await?;
    deployment.output = joined(torn_down, deployment.output);
    if deployment.ending == Ending::Completed
        && let Some(verified) = verify(deploy, &record.commit, scope).await?
    {
        deployment.ending = verified.ending;
        deployment.duration += verified.duration;
        deployment.output = joined(deployment.output, verified.output);
    }
    if deployment.ending == Ending::Completed {
        let path = state.deployed();
        blocking(move || files::write_json(&path, &record)).await.or_error(CANNOT_RECORD)?;
    }
    Ok(deployment)
}

/// The record must stay gone even if the power fails halfway through the deployment.
fn forget(record: &Path) -> io::Result<()> {
    match (fs::remove_file(record), record.parent()) {
        (Ok(()), Some(folder)) => File::open(folder)?.sync_all(),
        (removed, _) => files::unless_missing(removed),
    }
}

async fn verify(
    deploy: &Deploy,
    commit: &Commit,
    scope: &Scope,
) -> Result<Option<Finished>, Abort> {
    let Some(line) = &deploy.verify else { return Ok(None) };
    let command = scope.shell(line, &scope.tree);
    let mut verified = scope.process("deploy.verify", deploy.timeout).run(command).await?;
    if verified.ending == Ending::Completed
        && !commit.is_named_in(&String::from_utf8_lossy(&verified.output))
    {
        let reason = format!("the output of deploy.verify does not name {}", commit.short());
        verified.ending = Ending::Failed { reason };
    }
    Ok(Some(verified))
}
