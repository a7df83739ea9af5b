//! What a runner is told of a job that it has won.

use muster_protocol::{
    RoundNumber,
    job::{self, Lease, Step},
};
use uuid::Uuid;

use super::telemetry;
use crate::{
    model::{
        config::{Agent, Deploy},
        plan::JobContext,
        purpose::Purpose,
        round::Planned,
    },
    store::{jobs::Job, queue::Pick},
};

pub(super) fn brief(
    job: &Job,
    pick: &Pick,
    token: Uuid,
    context: &JobContext,
    &Planned { tree, purpose, .. }: &Planned,
    first_step: Step,
) -> job::Job {
    let plan = context.plan;
    let host = &plan.hosts[&job.host];
    let root = plan.scenarios.get(&job.chain).map(|root| &root.scenario);
    job::Job {
        lease: Lease { job: job.id, token, period: host.lease },
        round: job.source_round(),
        round_created: pick.round_created.timestamp_micros(),
        oldest_open_round: pick.oldest_open_round.map(RoundNumber),
        commit: context.commit.clone(),
        tree,
        view: context.view(),
        slots: host.slots.get(),
        min_free_disk: host.min_free_disk.0,
        deploy: host.deploy.run.clone().map(|run| job::Deploy {
            run,
            verify: host.deploy.verify.clone(),
            teardown: host.deploy.teardown.clone(),
            again: plan.redeploy,
            timeout: host.deploy.timeout.unwrap_or(Deploy::DEFAULT_TIMEOUT),
        }),
        lock: host.lock_file.clone().map(|file| job::Lock { file, max_wait: host.max_wait() }),
        activate: host.activate.clone(),
        health: host.health.clone(),
        workspace: context.agent().and_then(|agent| agent.workspace()).cloned(),
        agent_is_server: context.agent().is_some_and(Agent::is_server),
        tap: context.agent().and_then(Agent::tap),
        workspace_from: root.and_then(|root| root.workspace_from.clone()),
        workspace_archive: plan.workspace_of(&job.chain),
        keeps_changes: purpose == Purpose::Try || plan.keeps_changes(job.work()),
        is_followed: purpose == Purpose::Try,
        secrets: telemetry::with_secrets(&plan.secrets),
        withheld: telemetry::with_secrets(if host.local { &plan.withheld } else { &[] }),
        first_step,
    }
}
