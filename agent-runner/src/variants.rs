//! Keeps the host in one variant at a time.

use std::time::Duration;

use muster_protocol::{RoundNumber, job::Job, template::var, wire::Fault};
use tokio::sync::{RwLock, RwLockReadGuard};
use tracing::info;

use crate::{
    abort::{Abort, fault_in},
    deploy::Installation,
    scope::Scope,
    state::State,
};

/// Enough to fetch and load a model.
const TIMEOUT: Duration = Duration::from_mins(30);

/// Shared by the jobs at work, and exclusive during an activation.
#[derive(Default)]
pub struct Variants(RwLock<Option<Active>>);

/// A deployment may undo an activation, and so may the host's owner between two rounds.
#[derive(PartialEq)]
pub struct Active {
    variant: String,
    installation: Installation,
    round: RoundNumber,
}

impl Variants {
    /// Activates the job's variant, unless it is active. The result keeps it so.
    pub async fn hold(
        &self,
        state: &State,
        job: &Job,
        installation: Installation,
        scope: &Scope,
    ) -> Result<Option<RwLockReadGuard<'_, Option<Active>>>, Abort> {
        let variant = scope.variables.get(var::VARIANT).unwrap_or_default().to_owned();
        if variant.is_empty() && job.activate.is_none() {
            return Ok(None);
        }
        let wanted = Some(Active { variant, installation, round: job.round });
        let shared = scope.unless_stopped(self.0.read()).await?;
        if *shared == wanted {
            return Ok(Some(shared));
        }
        drop(shared);

        let mut active = scope.unless_stopped(self.0.write()).await?;
        // Another job may have activated it while this one waited for the lock.
        if let Some(line) = job.activate.as_ref().filter(|_| *active != wanted) {
            info!("activating");
            *active = None;
            let (command, process) =
                (scope.shell(line, &scope.tree), scope.process(Fault::ACTIVATE, TIMEOUT));
            let finished = process.run_leaving_services(command, state.activate_log()).await?;
            fault_in(scope.record(finished).await?).map_err(Abort::Fault)?;
        }
        *active = wanted;
        Ok(Some(active.downgrade()))
    }
}
