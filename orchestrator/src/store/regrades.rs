//! Copies a round's evidence into a new round, to be graded again.

use muster_protocol::RoundNumber;

use super::{Db, Result, Run};
use crate::model::{grade::GradingKind, plan::Plan};

/// The copies are ungraded, and their jobs are over, so any coordinator finishes the new round.
pub async fn copy_evidence(
    db: &mut Db,
    from: RoundNumber,
    to: RoundNumber,
    plan: &Plan,
) -> Result<()> {
    let (scenarios, kinds): (Vec<&str>, Vec<&str>) =
        plan.scenarios.keys().map(|name| (&**name, GradingKind::of(plan, name).as_str())).collect();
    // A job's session is unique to it within a round, and so pairs it with its copy.
    sqlx::query!(
        "with copies as (
             insert into jobs (round, host, chain, restarts, slots, lease, marker, session, state,
                               rerun_for, control_of, leased_at, ended_at)
             select $2, host, chain, restarts, slots, lease, marker, session, state,
                    rerun_for, control_of, leased_at, ended_at
             from jobs where round = $1 order by id
             returning id, session
         ), copied_faults as (
             insert into faults (round, host, reason, output)
             select $2, host, reason, output from faults where round = $1
         )
         insert into attempts (job, round, host, scenario, counted, evidence, grading_kind, is_regrade, outcome, grade)
         select copies.id, $2, old.host, scenario, counted, evidence, coalesce(kind, 'plain'), true,
                case when evidence is null then outcome end, case when evidence is null then grade end
         from attempts old join jobs on jobs.id = old.job join copies on copies.session = jobs.session
         left join unnest($3::text[], $4::text[]) as planned (scenario, kind) using (scenario)
         where old.round = $1 and counted order by old.id",
        from.0,
        to.0,
        &scenarios as &[&str],
        &kinds as &[&str],
    )
    .run(db)
    .await
}

/// The latest round that graded this one again.
pub async fn latest_of(db: &mut Db, round: RoundNumber) -> Result<Option<RoundNumber>> {
    let number =
        sqlx::query_scalar!("select max(number) from rounds where regrade_of = $1", round.0);
    Ok(number.fetch_one(db).await?.map(RoundNumber))
}
