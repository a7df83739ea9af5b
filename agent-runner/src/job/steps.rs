//! A job's steps, once the host is set up for it.

use std::{convert::Infallible, future, sync::OnceLock, time::Instant};

use muster_protocol::{
    evidence::Ending,
    job::Step,
    wire::{Attempt, Fault},
};

use super::{Work, report};
use crate::{
    abort::Abort,
    agents::Agents,
    disk::Share,
    scope::Scope,
    spool::Message,
    step::{self, Stage},
    tap::JobTap,
    trees::{HostTree, Image, JobTree},
    workspace::{Seed, Workspace},
};

impl Work {
    /// `deployed` is the commit as the host has it.
    pub(super) async fn run_steps(
        &self,
        step: &mut Step,
        mut scope: Scope,
        deployed: Image,
        host_tree: &HostTree<'_>,
        tap: Option<JobTap>,
        share: &Share<'_>,
    ) -> Result<Infallible, Abort> {
        let Self { host, job, .. } = self;
        let tree =
            JobTree::borrow(host, job, deployed, scope.scratch.clone(), self.stop.clone()).await?;
        scope.tree = tree.path.clone();
        if let Some(named) = job.workspace.as_ref().filter(|_| !job.agent_is_server) {
            scope.workspace = scope.path(named)?;
        }
        let seed = self.unless_stopped(Seed::fetch(host, job, &scope)).await??;
        let workspace = Workspace::prepare(&scope, job, seed).await?;
        share.use_folders(vec![workspace.root().into(), scope.tree.clone(), scope.scratch.clone()]);
        let agents = Agents::new(&host.client, job);
        let mut stage = Stage { host, tree, workspace, agents, tap, server: None };

        loop {
            if step.reload.as_ref().is_some_and(|reload| reload.restart.is_some()) {
                host_tree.unpack().await?;
            }
            let message = match self.attempt(step, &mut scope, &mut stage, share).await {
                Ok(attempt) => Message::Attempt(attempt.into()),
                Err(abort) => report(step, abort).ok_or(Abort::Stopped)?,
            };
            if step.is_last {
                // The next job can come before the answer does, and would find no cache.
                stage.tree.give_back();
            }
            *step = self.send(message).await?;
            scope.variables = step.variables.clone();
        }
    }

    async fn attempt(
        &self,
        step: &Step,
        scope: &mut Scope,
        stage: &mut Stage<'_>,
        share: &Share<'_>,
    ) -> Result<Attempt, Abort> {
        tracing::info!("running {}", step.scenario);
        let (began, has_filled_disk) = (Instant::now(), OnceLock::new());
        scope.stop = self.stop.child_token();
        let stop_if_filling = async {
            share.filled().await;
            has_filled_disk.get_or_init(|| scope.stop.cancel());
            future::pending::<Infallible>().await
        };
        let (ran, slept) = tokio::select! {
            biased;
            ran = self.detecting_suspend(step::run(scope, stage, step)) => ran,
            never = stop_if_filling => match never {},
        };
        if let Some(reason) = share.clear_if_filled(has_filled_disk.get().is_some()).await {
            return Err(Abort::Error(reason));
        }

        let has_worked = ran.as_ref().is_ok_and(|Attempt { evidence, .. }| {
            let mut executions = evidence.commands.values().chain([&evidence.action]);
            executions.all(|execution| execution.ending == Ending::Completed)
        });
        if !has_worked && !self.stop.is_cancelled() && share.was_crowded_since(began).await {
            let reason = "another job filled its disk".to_owned();
            return Err(Abort::Sickness(Fault { reason, output: None }));
        }

        let mut attempt = ran?;
        let evidence = &mut attempt.evidence;
        if self.stop.is_cancelled() && matches!(evidence.action.ending, Ending::Error { .. }) {
            // Under a lease that is over, the evidence is kept but does not count.
            self.with_shutdown_timeout(self.host.client.release(self.job.lease)).await;
        } else {
            for execution in evidence.commands.values_mut().chain([&mut evidence.action]) {
                slept.excuse(&mut execution.ending);
            }
            self.excuse_if_sick(scope, &mut evidence.action.ending).await;
        }
        Ok(attempt)
    }

    /// A full disk or a dead model server takes the step with it, through no fault of the commit.
    async fn excuse_if_sick(&self, scope: &Scope, ending: &mut Ending) {
        let Ending::Failed { reason } = ending else { return };
        let checked = match self.check_disk() {
            Ok(()) => self.check_health(scope).await,
            short => short,
        };
        if let Err(Abort::Sickness(fault)) = checked {
            *ending = Ending::Error { reason: format!("{reason}, and then {}", fault.reason) };
        }
    }
}
