//! Loads what the choice of a job's next step depends on.

use crate::{
    model::{plan::JobContext, round::Planned},
    store::{
        self, Db,
        attempts::{self, Cell},
        jobs::Job,
    },
};

pub(super) async fn load<'a>(
    db: &mut Db,
    planned: &'a Planned,
    job: &'a Job,
) -> store::Result<JobContext<'a>> {
    Ok(load_all(db, &[(planned, job)]).await?.remove(0))
}

/// In the order of `jobs`.
pub(super) async fn load_all<'a>(
    db: &mut Db,
    jobs: &[(&'a Planned, &'a Job)],
) -> store::Result<Vec<JobContext<'a>>> {
    let by_job = Vec::from_iter(jobs.iter().map(|(planned, job)| cells(planned, job)));
    let mut tried = attempts::tried(db, &by_job.concat()).await?.into_iter();
    let contexts = jobs.iter().zip(by_job).map(|(&(planned, job), cells)| JobContext {
        tried: tried.by_ref().take(cells.len()).flatten().collect(),
        plan: &planned.plan,
        commit: &planned.commit,
        round: job.round,
        job: job.id,
        work: job.work(),
        marker: &job.marker,
        session: job.session,
        rerun_for: job.rerun_for.as_deref(),
    });
    Ok(contexts.collect())
}

/// Those of the job's scenarios, of their prerequisites and of all that its tree needs, each once.
fn cells<'a>(Planned { plan, .. }: &'a Planned, job: &'a Job) -> Vec<Cell<'a>> {
    let mut cells: Vec<Cell> = (plan.steps(job.work()))
        .flat_map(|placed| plan.prerequisites(placed, &job.host).chain([(placed, &*job.host)]))
        .chain(plan.needed_here(job.work()))
        .map(|(placed, host)| Cell { round: job.round, scenario: &placed.scenario.name, host })
        .collect();
    cells.sort_unstable();
    cells.dedup();
    cells
}
