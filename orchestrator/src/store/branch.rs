//! Results across rounds.

use muster_protocol::{AttemptId, Commit, Outcome, RoundNumber};
use muster_verdict::{Finding, Mend};
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::types::Json;

use super::{Db, Result, attempts::Attempt, rounds::Round, storable};

pub(super) fn numbers(rounds: &[Round]) -> Vec<i64> {
    rounds.iter().map(|round| round.number.0).collect()
}

/// On how many hosts a scenario ended in each way, in one round.
#[derive(Serialize, JsonSchema)]
pub struct Spread {
    pub round: RoundNumber,
    pub scenario: String,
    pub passed: i64,
    /// By its own fault.
    pub failed: i64,
    /// Taken down by another scenario.
    pub cascades: i64,
    pub errors: i64,
    /// Of a set, the share of first attempts that passed on all of them together.
    pub score: Option<f64>,
}

/// The newest round first. An `optional` host counts only where it ran the scenario. A set has
/// failed on a host only if a finding says so.
pub async fn spreads(db: &mut Db, rounds: &[Round], optional: &[&str]) -> Result<Vec<Spread>> {
    sqlx::query_as!(
        Spread,
        r#"with sets as (
               select round, name, host, array_agg(outcome) as outcomes, sum(passes) as passes, sum(runs) as runs from (
                   select number, scenario, concat_ws('/', host, variant), 'passed', passes, runs
                   from rounds, jsonb_to_recordset(scores) as score (scenario text, host text, variant text, passes int, runs int)
                   where number = any($1) and scenario is not null
                   union
                   select round, split_part(scenario, '[', 1), host, outcome, 0, 0 from cells
                   where round = any($1) and outcome in ('blocked', 'error') and case_id is not null
               ) as parts (round, name, host, outcome, passes, runs)
               group by round, name, host
           ), entries as (
               select round, scenario, host, outcome, cascade_of, 0 as passes, 0 as runs from cells
               where round = any($1) and case_id is null
               union all
               select round, name, host, case
                   when exists (select from findings where findings.round = sets.round
                                and finding ->> 'scenario' = name and finding -> 'hosts' ? host
                                and finding ->> 'class' not in ('known', 'inherited', 'flaky')
                                and not finding ? 'measure') then 'failed'
                   when 'error' = any(outcomes) then 'error'
                   when 'passed' = any(outcomes) then 'passed'
                   else 'blocked'
               end, null, passes, runs from sets
           )
           select round as "round!", scenario as "scenario!",
                  count(*) filter (where outcome = 'passed') as "passed!",
                  count(*) filter (where outcome = 'failed' and cascade_of is null) as "failed!",
                  count(*) filter (where outcome = 'blocked' or cascade_of is not null) as "cascades!",
                  count(*) filter (where outcome = 'error' and cascade_of is null) as "errors!",
                  (sum(passes) / nullif(sum(runs), 0))::float8 as score
           from entries where host <> all($2) or outcome in ('passed', 'failed')
           group by round, scenario order by round desc"#,
        &numbers(rounds),
        optional as &[&str],
    )
    .fetch_all(db)
    .await
}

/// With a `scenario`, only those that are about it.
pub async fn findings(
    db: &mut Db,
    rounds: &[Round],
    scenario: Option<&str>,
) -> Result<Vec<(RoundNumber, Finding)>> {
    sqlx::query!(
        r#"select round, finding as "finding: Json<Finding>" from findings
           where round = any($1) and ($2::text is null or finding ->> 'scenario' = $2 or finding -> 'scenarios' ? $2)
           order by round, position"#,
        &numbers(rounds),
        scenario.map(storable),
    )
    .map(|row| (row.round.into(), row.finding.0))
    .fetch_all(db)
    .await
}

/// A scenario or set that gave no result of its own on a host.
pub struct Unproven {
    pub scenario: String,
    pub host: String,
    /// The scenario or set that took it down. None if it ended in an error.
    pub root: Option<String>,
}

pub async fn unproven(db: &mut Db, round: RoundNumber) -> Result<Vec<Unproven>> {
    sqlx::query_as!(
        Unproven,
        r#"select split_part(scenario, '[', 1) as "scenario!", host,
                  case when outcome <> 'error' then split_part(cascade_of, '[', 1) end as root
           from cells where round = $1 and (outcome = 'error' or cascade_of is not null)
           group by 1, 2, 3 order by min(position)"#,
        round.0,
    )
    .fetch_all(db)
    .await
}

pub async fn mends(db: &mut Db, rounds: &[Round]) -> Result<Vec<(RoundNumber, Mend)>> {
    sqlx::query!(
        r#"select number, mend as "mend!: Json<Mend>" from rounds, jsonb_array_elements(mends) as mend
           where number = any($1)"#,
        &numbers(rounds),
    )
    .map(|row| (row.number.into(), row.mend.0))
    .fetch_all(db)
    .await
}

/// Another attempt at the same scenario.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "AttemptRef")]
pub struct Peer {
    pub id: AttemptId,
    pub round: RoundNumber,
    pub commit: Commit,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub outcome: Option<Outcome>,
}

/// The same host's pass on the newest commit of the branch up to its own, and then all of this round's.
pub async fn peers(db: &mut Db, attempt: &Attempt, depth: i64) -> Result<Vec<Peer>> {
    sqlx::query_as!(
        Peer,
        r#"with tried as not materialized (
               select attempts.id, attempts.round, commit, attempts.host, outcome, feeds_history, depth
               from attempts join rounds on number = attempts.round join jobs on jobs.id = job
               where scenario = $2 and counted and control_of is null
           )
           select id as "id!", round as "round!", commit as "commit!: _", host as "host!", outcome as "outcome: _" from (
               (select * from tried
                where host = $3 and outcome = 'passed' and feeds_history and depth <= $4 and (depth, round) < ($4, $1)
                order by depth desc, round desc limit 1)
               union all
               select * from tried where round = $1
           ) as peers order by round = $1, id"#,
        attempt.round.0,
        attempt.scenario,
        attempt.host,
        depth,
    )
    .fetch_all(db)
    .await
}

pub struct LastTry {
    pub round: RoundNumber,
    pub scenario: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
}

/// The latest graded attempt that the host itself made at any of these scenarios.
pub async fn last_try(db: &mut Db, scenarios: &[&str], host: &str) -> Result<Option<LastTry>> {
    sqlx::query_as!(
        LastTry,
        r#"select round, scenario, outcome as "outcome!: _", grade ->> 'reason' as reason from attempts
           where scenario = any($1) and host = $2 and counted and outcome is not null and evidence is not null
             and (select regrade_of from rounds where number = round) is null
           order by round desc, id desc limit 1"#,
        scenarios as &[&str],
        host,
    )
    .fetch_optional(db)
    .await
}
