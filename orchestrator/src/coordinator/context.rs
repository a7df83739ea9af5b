//! Loads what the choice of a job's next step depends on.

use crate::{
    plan::JobContext,
    store::{self, Db, attempts, jobs::Job, rounds::Planned},
};

pub(super) async fn load<'a>(
    db: &mut Db,
    planned: &'a Planned,
    job: &'a Job,
) -> store::Result<JobContext<'a>> {
    let Planned { plan, commit, .. } = planned;
    let cells: Vec<(&str, &str)> = (plan.steps(job.work()))
        .flat_map(|placed| plan.prerequisites(placed, &job.host).chain([(placed, &*job.host)]))
        .map(|(placed, host)| (placed.scenario.name.as_str(), host))
        .collect();
    Ok(JobContext {
        tried: attempts::tried(db, job.round, &cells).await?,
        plan,
        commit,
        round: job.round,
        job: job.id,
        work: job.work(),
        marker: &job.marker,
        session: job.session,
        rerun_for: job.rerun_for.as_deref(),
    })
}
