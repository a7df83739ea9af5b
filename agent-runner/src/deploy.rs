//! Keeps the host on one commit at a time, and remembers which.

use std::{
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
};

use muster_protocol::{
    Commit, RoundNumber,
    evidence::{Ending, Evidence},
    job::{Deploy, Job},
    measure::Measures,
    template::Variables,
};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};
use tracing::{info, warn};

use crate::{
    abort::{Abort, OrError},
    environment, files,
    host::Host,
    measures::MeasuresFile,
    process::Finished,
    runtime::blocking,
    scope::Scope,
    state::State,
    teardown::{Teardown, joined},
    trees::{HostTree, Layer},
};

const CANNOT_RECORD: &str = "the runner cannot record what is deployed";

#[derive(Default)]
pub struct Deployments {
    /// Jobs decide one at a time whether to deploy. It guards the round of the last deployment,
    /// if that one failed.
    turn: Mutex<Option<RoundNumber>>,
    /// Shared by the jobs at work, and exclusive during a deployment.
    installation: RwLock<Installation>,
    /// What the deployment that is in place changed in its tree, once that has been read.
    changes: parking_lot::Mutex<Option<Arc<Layer>>>,
}

/// Changes with each deployment.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Installation(u64);

/// Keeps other commits off the host.
pub struct DeployGuard<'a> {
    /// Present if `deploy.run` ran for this job.
    pub deployment: Option<Evidence>,
    /// What the deployment changed in its tree.
    pub changes: Option<Arc<Layer>>,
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
        tree: &HostTree<'_>,
        scope: &Scope,
    ) -> Result<DeployGuard<'_>, Abort> {
        let mut failed_in = scope.unless_stopped(self.turn.lock()).await?;

        let wanted = job.deploy.as_ref().map(|deploy| (deploy, Record::of(job, deploy, scope)));
        let changes = match &wanted {
            Some((deploy, record)) => self.in_place(&host.state, deploy, record, scope).await?,
            None => None,
        };
        let Some((deploy, record)) = wanted.filter(|_| changes.is_none()) else {
            let installation = self.installation.read().await;
            return Ok(DeployGuard { deployment: None, changes, installation, _turn: None });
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
        *self.changes.lock() = None;
        let mut measures = Measures::new();
        let (finished, changes) =
            install(&host.state, deploy, record, tree, scope, &mut measures).await?;
        self.changes.lock().clone_from(&changes);
        let action = scope.record(finished).await?;
        *failed_in = (action.ending != Ending::Completed).then_some(job.round);
        let environment = Some(environment::with_server(None));
        Ok(DeployGuard {
            deployment: Some(Evidence { action, measures, environment, ..Evidence::default() }),
            changes,
            installation: drained.downgrade(),
            _turn: failed_in.is_some().then_some(failed_in),
        })
    }

    /// What the wanted deployment changed in its tree, if the host has it.
    async fn in_place(
        &self,
        state: &State,
        deploy: &Deploy,
        wanted: &Record,
        scope: &Scope,
    ) -> Result<Option<Arc<Layer>>, Abort> {
        if !is_in_place(state, deploy, wanted, scope).await? {
            return Ok(None);
        }
        if self.changes.lock().is_none() {
            let path = state.deployed_layer();
            let loaded = blocking(move || Layer::load(&path)).await;
            *self.changes.lock() = loaded.ok().map(Arc::new);
        }
        Ok(self.changes.lock().clone())
    }
}

/// What a deployment put on the host.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub commit: Commit,
    line: String,
    round: RoundNumber,
    #[serde(default)]
    round_created: i64,
}

impl Record {
    fn of(job: &Job, deploy: &Deploy, scope: &Scope) -> Self {
        // Only the host's own values count. A marker, say, would make every job deploy.
        let values = deploy.run.variables().fold(Variables::default(), |values, name| {
            let value = scope.variables.get(name).filter(|_| name.starts_with("host."));
            values.with(name, value.unwrap_or(name))
        });
        let line = deploy.run.render(&values).expect("each of its variables has a value");
        Self {
            commit: job.commit.clone(),
            line,
            round: job.round,
            round_created: job.round_created,
        }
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
            && (!deploy.again
                || (held.round, held.round_created) == (wanted.round, wanted.round_created))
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

/// If it succeeds, this gives what it changed in its tree too.
async fn install(
    state: &State,
    deploy: &Deploy,
    record: Record,
    tree: &HostTree<'_>,
    scope: &Scope,
    measures: &mut Measures,
) -> Result<(Finished, Option<Arc<Layer>>), Abort> {
    let path = state.deployed();
    blocking(move || forget(&path)).await.or_error(CANNOT_RECORD)?;
    let torn_down = match Teardown::owed(state).await {
        Some(teardown) => teardown.run(state, scope).await?,
        None => Vec::new(),
    };
    tree.reset().await?;
    Teardown::promise(state, deploy, scope).await.or_error(CANNOT_RECORD)?;

    info!("deploying {}", record.commit.short());
    let (measures_file, measured) = MeasuresFile::offer(scope);
    let command = measured.shell(&deploy.run, &scope.tree);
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
    measures_file.collect(measures, &mut deployment.ending).await;
    if deployment.ending != Ending::Completed {
        return Ok((deployment, None));
    }
    let changes = tree.changes(&tree.commit, Some(state.deployed_layer())).await;
    let (changes, path) = (changes.or_error(CANNOT_RECORD)?, state.deployed());
    blocking(move || files::write_json(&path, &record)).await.or_error(CANNOT_RECORD)?;
    Ok((deployment, Some(changes)))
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
