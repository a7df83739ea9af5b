//! A coordinator, its HTTP side and the local hosts' runners, started and stopped together.

use std::{collections::HashSet, path::Path, pin::pin, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use indexmap::IndexMap;
use muster_inspector::Inspector;
use muster_protocol::RoundNumber;
use sqlx::PgPool;
use tokio_util::sync::CancellationToken;

use super::{api, listener::Listener};
use crate::{
    engine::{Coordinator, LocalHostError},
    model::config::{Host, runner_of},
    ops::{Error, Project, Result},
    server,
};

/// How soon a local host that a changed config adds gets its runner.
const LOOK_FOR_HOSTS: Duration = Duration::from_millis(500);

pub struct Service<'a> {
    pub pool: &'a PgPool,
    pub state: &'a Path,
    pub listener: Listener,
    pub inspector: &'a Arc<Inspector>,
    pub reach: Reach<'a>,
}

pub enum Reach<'a> {
    /// Inside a command that ends with this round, whose local hosts it runs.
    Round {
        number: RoundNumber,
        hosts: &'a IndexMap<String, Host>,
    },
    Project {
        project: &'a Arc<Project>,
        require_token: bool,
    },
}

impl Service<'_> {
    /// Runs for as long as `work` takes, and then leaves no job running.
    pub async fn run<T>(self, work: impl AsyncFnOnce(&Coordinator) -> Result<T>) -> Result<T> {
        let Self { pool, state, listener, inspector, reach } = self;
        let url = listener.url();
        let (horizon, project, require_token) = match reach {
            Reach::Round { number, .. } => (Some(number), None, false),
            Reach::Project { project, require_token } => (None, Some(project), require_token),
        };
        let coordinator = Coordinator::start(pool.clone(), Arc::clone(inspector), horizon);
        let app = api::App {
            coordinator: Arc::clone(&coordinator),
            project: project.cloned(),
            trusts_this_machine: listener.is_on_loopback() && !require_token,
        };
        let server = tokio::spawn(server::serve(listener.socket, app));

        let shutdown = CancellationToken::new();
        let runners = reach.run_local_hosts(&coordinator, &url, state, &shutdown);
        let work = async {
            let _stop_runners = shutdown.drop_guard_ref();
            shutdown.run_until_cancelled(pin!(work(&coordinator))).await
        };
        // The runners hand back their jobs as they stop, so the coordinator outlasts them.
        let (runners, result) = tokio::join!(biased; runners, work);
        coordinator.stop().await;
        server.await.ok();

        runners?;
        result.unwrap_or(Err(Error::Interrupted))
    }
}

impl Reach<'_> {
    /// A host that leaves the config keeps its runner for the rounds that were planned with it.
    async fn run_local_hosts(
        &self,
        coordinator: &Coordinator,
        url: &str,
        state: &Path,
        shutdown: &CancellationToken,
    ) -> Result<(), LocalHostError> {
        let run = async |name: String| {
            let is_permanent =
                || matches!(self, Self::Project { .. }) && self.local_hosts().contains(&name);
            coordinator.run_local_host(&name, &is_permanent, url, state, shutdown).await
        };
        let (mut started, mut running) = (HashSet::new(), FuturesUnordered::new());
        let mut result = Ok(());
        while !shutdown.is_cancelled() {
            let new = self.local_hosts().into_iter().filter(|name| started.insert(name.clone()));
            running.extend(new.map(&run));
            tokio::select! {
                Some(Err(error)) = running.next() => {
                    result = Err(error);
                    shutdown.cancel();
                }
                _ = tokio::time::timeout(LOOK_FOR_HOSTS, shutdown.cancelled()) => {}
            }
        }
        running.fold(result, async |result, ended| result.and(ended)).await
    }

    fn local_hosts(&self) -> HashSet<String> {
        let among = |hosts: &IndexMap<String, Host>| {
            let local = hosts.iter().filter(|(_, host)| host.local);
            local.map(|(name, _)| runner_of(name).to_owned()).collect()
        };
        match self {
            Self::Round { hosts, .. } => among(hosts),
            Self::Project { project, .. } => among(&project.config().hosts),
        }
    }
}
