//! Keeps the host in one variant at a time.

use std::{sync::Arc, time::Duration};

use muster_protocol::{RoundNumber, job::Job, template::var, wire::Fault};
use tokio::sync::{RwLock, RwLockReadGuard};
use tracing::info;

use crate::{
    abort::{Abort, OrError, fault_in},
    deploy::Installation,
    scope::Scope,
    state::State,
    trees::{HostTree, Image, Layer},
};

/// Enough to fetch and load a model.
const TIMEOUT: Duration = Duration::from_mins(30);

/// Shared by the jobs at work, and exclusive during an activation.
#[derive(Default)]
pub struct Variants(RwLock<Option<Active>>);

pub struct Active {
    occasion: Occasion,
    /// What the host's tree had beyond its deployment, after the activation.
    pub changes: Option<Arc<Layer>>,
}

/// A deployment may undo an activation, and so may the host's owner between two rounds.
#[derive(PartialEq)]
struct Occasion {
    variant: String,
    installation: Installation,
    round: (RoundNumber, i64),
}

impl Variants {
    /// Activates the job's variant, unless it is active. The result keeps it so.
    pub async fn hold(
        &self,
        state: &State,
        job: &Job,
        installation: Installation,
        tree: &HostTree<'_>,
        deployed: &Image,
        scope: &Scope,
    ) -> Result<Option<RwLockReadGuard<'_, Option<Active>>>, Abort> {
        let variant = scope.variables.get(var::VARIANT).unwrap_or_default().to_owned();
        if variant.is_empty() && job.activate.is_none() {
            return Ok(None);
        }
        let occasion = Occasion { variant, installation, round: (job.round, job.round_created) };
        let is_wanted =
            |held: &Option<Active>| held.as_ref().is_some_and(|it| it.occasion == occasion);
        let shared = scope.unless_stopped(self.0.read()).await?;
        if is_wanted(&shared) {
            return Ok(Some(shared));
        }
        drop(shared);

        let mut active = scope.unless_stopped(self.0.write()).await?;
        // Another job may have activated it while this one waited for the lock.
        if !is_wanted(&active) {
            let mut changes = None;
            *active = None;
            if let Some(line) = &job.activate {
                info!("activating");
                let (command, process) =
                    (scope.shell(line, &scope.tree), scope.process(Fault::ACTIVATE, TIMEOUT));
                let finished = process.run_leaving_services(command, state.activate_log()).await?;
                fault_in(scope.record(finished).await?).map_err(Abort::Fault)?;
                let found = tree.changes(deployed, None).await;
                changes = Some(found.or_error("the runner cannot record what `activate` wrote")?);
            }
            *active = Some(Active { occasion, changes });
        }
        Ok(Some(active.downgrade()))
    }
}
