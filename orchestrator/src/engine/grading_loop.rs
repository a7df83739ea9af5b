//! Leases the attempts that have no grade yet, grades them, and moves their jobs on.

use std::{sync::Arc, time::Duration};

use muster_protocol::{DEPLOY, Outcome, wire::Fault};
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{
    Coordinator, POLL_PERIOD, context,
    endings::{self, Moved},
    grading::Grader,
    trouble::LastTrouble,
};
use crate::{
    model::{
        config::Agent,
        grade::{Grade, Graded, GradingKind},
        plan::JobContext,
    },
    store::{
        self, Db,
        grading::{self, LEASE, Leased},
        hosts, jobs, rounds,
        wakes::{self, Wake},
    },
};

/// For each [`GradingKind`].
const GRADERS: usize = 4;
const MAX_TRIES: i32 = 3;
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// How long a statement about a lease may hold up a stop.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

impl Coordinator {
    pub(super) async fn grade_until_stopped(self: Arc<Self>) {
        let graders = GradingKind::ALL.map(|_| Arc::new(Semaphore::new(GRADERS)));
        let mut trouble = LastTrouble::default();
        while !self.stopping.is_cancelled() {
            let mut kinds = Vec::from(GradingKind::ALL);
            kinds.retain(|&kind| graders[kind as usize].available_permits() > 0);
            let leased = self.lease_attempt(&kinds).await;
            trouble.warn("attempts cannot be graded", leased.as_ref().err());
            let Ok(Some(lease)) = leased else {
                let pause = timeout(POLL_PERIOD, self.to_grade.notified());
                self.stopping.run_until_cancelled(pause).await;
                continue;
            };
            let grader = Arc::clone(&graders[lease.kind as usize]).acquire_owned().await;
            let this = Arc::clone(&self);
            self.tasks.spawn(async move {
                this.work_under(&lease).await;
                drop(grader);
                this.to_grade.notify_one();
            });
        }
    }

    /// A stop waits for the answer: Postgres would still grant a request that was dropped, and
    /// nobody would give that lease back.
    async fn lease_attempt(&self, kinds: &[GradingKind]) -> store::Result<Option<Leased>> {
        // The sweeper says why.
        if self.storage.check_files().is_err() {
            return Ok(None);
        }
        let Some(mut db) = self.stopping.run_until_cancelled(self.db()).await.transpose()? else {
            return Ok(None);
        };
        tokio::select! {
            leased = grading::lease(&mut db, kinds) => leased,
            () = async { self.stopping().await; sleep(STOP_PATIENCE).await } => Ok(None),
        }
    }

    async fn work_under(&self, lease: &Leased) {
        let extend = async |time| grading::extend(&mut *self.db().await?, lease, time).await;
        let keep_leased = async {
            loop {
                sleep(LEASE / 4).await;
                extend(LEASE).await.ok();
            }
        };
        let work = async {
            let mut graded = self.grade_and_store(lease).await;
            // An outage says nothing of the attempt, so it must not use up its tries.
            while let Err(error) = &graded
                && self.storage.is_to_blame(error).await
            {
                sleep(RETRY_PAUSE).await;
                graded = self.grade_and_store(lease).await;
            }
            if let Err(error) = graded {
                tracing::warn!("attempt {} could not be graded yet: {error}", lease.id);
                extend(RETRY_PAUSE).await.ok();
            }
        };
        tokio::select! {
            biased;
            () = self.stopping() => {}
            () = Box::pin(work) => return,
            () = keep_leased => {}
        }
        let give_back = async { grading::give_back(&mut *self.db().await?, lease).await };
        timeout(STOP_PATIENCE, give_back).await.ok();
    }

    async fn grade_and_store(&self, lease: &Leased) -> store::Result<()> {
        let mut db = self.db().await?;
        let job = jobs::get(&mut db, lease.job).await?.ok_or(store::Error::RowNotFound)?;
        let planned = self.planned(&mut db, job.round).await?;
        let mut context = context::load(&mut db, &planned, &job).await?;
        drop(db);
        let graded = self.grade(lease, &context).await?;
        context.note(&lease.scenario, graded.outcome);

        let mut tx = store::begin_by_index(self.pool()).await?;
        if !grading::set_grade(&mut tx, lease.id, &graded).await? {
            return Ok(());
        }
        let mut is_host_done = true;
        if lease.counted && lease.scenario == DEPLOY && job.control_of.is_none() {
            withdraw_if_undeployed(&mut tx, &context, lease, &graded).await?;
        } else if lease.counted {
            let locked = jobs::lock(&mut tx, job.id).await?.ok_or(store::Error::RowNotFound)?;
            let moved = endings::move_on(&mut tx, &context, &locked).await?;
            is_host_done = moved == Moved::Ended { is_last_of_host: true };
        }
        // The runner may be waiting for the grade, at this coordinator or at another.
        let wake = Wake::Host(job.runner.clone());
        wakes::send(&mut tx, &wake).await?;
        tx.commit().await?;
        self.wakes.pass_on(&wake);
        if is_host_done {
            self.to_judge.notify_one();
        }
        Ok(())
    }

    async fn grade(&self, lease: &Leased, context: &JobContext<'_>) -> store::Result<Graded> {
        let Leased { id, scenario, evidence, tries, .. } = lease;
        if *tries > MAX_TRIES {
            let grade = Grade::because(&format!(
                "it could not be graded in {MAX_TRIES} tries; see the coordinator's log, and then \
                 run `muster regrade {}`",
                context.round
            ));
            return Ok(Graded { outcome: Outcome::Error, grade });
        }
        let placed = context.plan.scenarios.get(scenario);
        let grader = Grader {
            pool: self.pool(),
            inspector: &self.inspector,
            plan: context.plan,
            attempt: *id,
            evidence,
            prompts: placed.map_or(0, |placed| context.prompts_through(placed)),
            is_model_agent: placed.is_some_and(|placed| placed.scenario.prompt.is_some())
                && context.agent().is_some_and(Agent::is_model),
            variables: context.variables(scenario),
        };
        grader.grade(placed).await
    }
}

/// A host on which the commit could not be deployed leaves the round, with all of its variants.
async fn withdraw_if_undeployed(
    db: &mut Db,
    JobContext { plan, round, work, .. }: &JobContext<'_>,
    deployment: &Leased,
    graded: &Graded,
) -> store::Result<()> {
    if graded.outcome == Outcome::Passed || !rounds::lock_open(db, *round).await? {
        return Ok(());
    }
    let reason = graded.grade.reason.clone().filter(|_| graded.outcome == Outcome::Error);
    let fault = reason.map(|reason| Fault { reason, output: deployment.evidence.action.output });
    for host in plan.siblings(work.host) {
        if let Some(fault) = &fault {
            hosts::insert_fault(db, *round, host, fault).await?;
        }
        endings::withdraw_host(db, *round, host).await?;
    }
    Ok(())
}
