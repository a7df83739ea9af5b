//! Attempts: their evidence and their grades.

use std::collections::HashMap;

use muster_protocol::{
    AttemptId, Commit, DEPLOY, Digest, JobId, Outcome, RoundNumber, evidence::Evidence,
};
use muster_verdict::LastPass;
use sqlx::types::Json;

use super::{Db, Result, Run, jobs::Job, jsonb};
use crate::model::{
    grade::{Grade, Graded, GradingKind},
    plan::Tried,
};

/// None unless a runner has sent this evidence, and otherwise whether it is graded.
pub async fn is_graded(db: &mut Db, job: JobId, scenario: &str) -> Result<Option<bool>> {
    sqlx::query_scalar!(
        r#"select outcome is not null as "graded!" from attempts
           where job = $1 and scenario = $2 and evidence is not null"#,
        job.0,
        scenario,
    )
    .fetch_optional(db)
    .await
}

/// The evidence counts only if `job`, which must be locked, is still leased. A deployment serves
/// all of a host's variants, and so is kept under the name of none. False if it was there already.
pub async fn insert(
    db: &mut Db,
    job: &Job,
    scenario: &str,
    evidence: &Evidence,
    kind: GradingKind,
    graded: Option<&Graded>,
) -> Result<bool> {
    let inserted = sqlx::query!(
        "insert into attempts (job, round, host, scenario, counted, evidence, outcome, grade, grading_kind, graded_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, case when $7::text is not null then clock_timestamp() end)
         on conflict do nothing",
        job.id.0,
        job.round.0,
        if scenario == DEPLOY { &job.runner } else { &job.host },
        scenario,
        job.leased,
        jsonb(evidence)?,
        graded.map(|graded| graded.outcome.as_str()),
        graded.map(|graded| jsonb(&graded.grade)).transpose()?,
        kind.as_str(),
    );
    Ok(inserted.execute(db).await?.rows_affected() == 1)
}

pub async fn set_session(db: &mut Db, id: AttemptId, session: Digest) -> Result<()> {
    sqlx::query!("update attempts set session = $2 where id = $1", id.0, session.to_string())
        .run(db)
        .await
}

/// Records that the jobs' current steps will send no evidence that counts, unless they have.
pub async fn insert_unfinished(
    db: &mut Db,
    jobs: &[JobId],
    outcome: Outcome,
    reason: &str,
) -> Result<()> {
    let ids: Vec<i64> = jobs.iter().map(|job| job.0).collect();
    sqlx::query!(
        "insert into attempts (job, round, host, scenario, counted, outcome, grade)
         select id, round, case when step = $4 then runner else host end, step, true, $2, $3 from jobs
         where id = any($1)
           and not exists (select from attempts where job = jobs.id and scenario = jobs.step)",
        &ids,
        outcome.as_str(),
        jsonb(&Grade::because(reason))?,
        DEPLOY,
    )
    .run(db)
    .await
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell<'a> {
    pub round: RoundNumber,
    pub scenario: &'a str,
    pub host: &'a str,
}

/// The counted attempts in each of these cells.
pub async fn tried(db: &mut Db, cells: &[Cell<'_>]) -> Result<Vec<Vec<Tried>>> {
    let (rounds, scenarios, hosts): (Vec<i64>, Vec<&str>, Vec<&str>) =
        cells.iter().map(|cell| (cell.round.0, cell.scenario, cell.host)).collect();
    let rows = sqlx::query!(
        r#"select position as "position!", tried.scenario, tried.host, job, outcome as "outcome: Outcome",
                  (select session from jobs where id = job) as "session!"
           from unnest($1::bigint[], $2::text[], $3::text[]) with ordinality as cell (round, scenario, host, position)
           cross join lateral (
               select scenario, host, job, outcome from attempts
               where (round, scenario, host) = (cell.round, cell.scenario, cell.host) and counted offset 0
           ) tried"#,
        &rounds,
        &scenarios as &[&str],
        &hosts as &[&str],
    );
    let mut by_cell = Vec::from_iter(cells.iter().map(|_| Vec::new()));
    for row in rows.fetch_all(db).await? {
        let (job, outcome) = (row.job.into(), row.outcome);
        let tried =
            Tried { scenario: row.scenario, host: row.host, job, session: row.session, outcome };
        by_cell[row.position as usize - 1].push(tried);
    }
    Ok(by_cell)
}

pub struct Attempt {
    pub id: AttemptId,
    pub job: JobId,
    pub round: RoundNumber,
    pub scenario: String,
    pub host: String,
    pub counted: bool,
    /// A deployment of the last good commit, and so no attempt at this one.
    pub is_control: bool,
    pub evidence: Option<Evidence>,
    /// The one that was read from its log.
    pub session: Option<Digest>,
    pub graded: Option<Graded>,
}

/// Oldest first.
pub async fn of_round(db: &mut Db, round: RoundNumber) -> Result<Vec<Attempt>> {
    let mut attempts = select(db, Some(round), None).await?;
    // Postgres would sort a large round's evidence on disk.
    attempts.sort_by_cached_key(|attempt| attempt.id);
    Ok(attempts)
}

pub async fn get(db: &mut Db, id: AttemptId) -> Result<Option<Attempt>> {
    Ok(select(db, None, Some(id)).await?.pop())
}

async fn select(
    db: &mut Db,
    round: Option<RoundNumber>,
    id: Option<AttemptId>,
) -> Result<Vec<Attempt>> {
    sqlx::query!(
        r#"select attempts.id, job, attempts.round, scenario, attempts.host, counted,
                  outcome as "outcome: Outcome", attempts.session as "session: Digest",
                  control_of is not null as "is_control!",
                  evidence as "evidence: Json<Evidence>", grade as "grade: Json<Grade>"
           from attempts join jobs on jobs.id = job
           where attempts.round = $1 or attempts.id = $2"#,
        round.map(|round| round.0),
        id.map(|id| id.0),
    )
    .map(|row| Attempt {
        id: row.id.into(),
        job: row.job.into(),
        round: row.round.into(),
        is_control: row.is_control,
        scenario: row.scenario,
        host: row.host,
        counted: row.counted,
        evidence: row.evidence.map(|evidence| evidence.0),
        session: row.session,
        graded: row.outcome.zip(row.grade).map(|(outcome, Json(grade))| Graded { outcome, grade }),
    })
    .fetch_all(db)
    .await
}

/// For each (scenario, host) that failed in `round`, or `only` for one scenario, its pass on the
/// branch's newest commit no deeper than `depth`, in a round `before` that one.
pub async fn last_passes(
    db: &mut Db,
    round: RoundNumber,
    before: RoundNumber,
    depth: i64,
    only: Option<&str>,
) -> Result<HashMap<(String, String), LastPass>> {
    let rows = sqlx::query!(
        "select failed.scenario, failed.host, pass.number, pass.commit
         from (select distinct scenario, host from attempts
               where round = $1 and outcome = 'failed' and scenario = coalesce($4, scenario)) failed
         cross join lateral (
             select rounds.number, rounds.commit
             from attempts join rounds on rounds.number = attempts.round join jobs on jobs.id = job
             where (attempts.scenario, attempts.host) = (failed.scenario, failed.host)
               and attempts.outcome = 'passed' and attempts.counted and attempts.round < $2
               and control_of is null and feeds_history and depth <= $3
             order by depth desc, attempts.round desc limit 1
         ) pass",
        round.0,
        before.0,
        depth,
        only,
    )
    .try_map(|row| {
        let pass =
            LastPass { round: row.number.into(), commit: Commit::abbreviate(&row.commit).into() };
        Ok(((row.scenario, row.host), pass))
    });
    Ok(rows.fetch_all(db).await?.into_iter().collect())
}

/// The first and the latest round in which each of these signatures was seen. A try counts only for
/// one that nothing else has had.
pub async fn sightings(
    db: &mut Db,
    signatures: &[&str],
) -> Result<HashMap<String, (RoundNumber, RoundNumber)>> {
    let rows = sqlx::query!(
        r#"with seen as not materialized (
               select signature, round from attempts
               where (select purpose from rounds where number = round) <> 'try'
           )
           select wanted as "signature!",
                  coalesce((select round from seen where signature = wanted order by round limit 1), any_round) as "first!",
                  coalesce((select round from seen where signature = wanted order by round desc limit 1), any_round) as "last!"
           from unnest($1::text[]) as wanted,
                lateral (select max(round) as any_round from attempts where signature = wanted) tried"#,
        signatures as &[&str],
    );
    let rows = rows.map(|row| (row.signature, (row.first.into(), row.last.into())));
    Ok(rows.fetch_all(db).await?.into_iter().collect())
}
