//! Results across rounds.

use muster_protocol::{AttemptId, Commit, Outcome, RoundNumber, evidence::Execution};
use muster_verdict::{Finding, Mend};
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::types::Json;

use super::{Db, Result, attempts::Attempt, rounds::Round, storable};
use crate::model::signature::Signature;

fn numbers(rounds: &[Round]) -> Vec<i64> {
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
}

/// The newest round first, and in each the scenarios in their order. An `optional` host counts
/// only where it ran the scenario. A set has failed on a host only if a finding says so.
pub async fn spreads(db: &mut Db, rounds: &[Round], optional: &[&str]) -> Result<Vec<Spread>> {
    sqlx::query_as!(
        Spread,
        r#"with sets as (
               select round, split_part(scenario, '[', 1) as name, host, min(position) as position,
                      array_agg(distinct outcome) as outcomes
               from cells where round = any($1) and case_id is not null group by round, name, host
           ), entries as (
               select round, scenario, host, outcome, cascade_of, position from cells
               where round = any($1) and case_id is null
               union all
               select round, name, host, case
                   when exists (select from findings where findings.round = sets.round
                                and finding ->> 'scenario' = name and finding -> 'hosts' ? host
                                and finding ->> 'class' not in ('known', 'inherited') and not finding ? 'measure') then 'failed'
                   when 'error' = any(outcomes) then 'error'
                   when outcomes && '{passed,failed}' then 'passed'
                   else outcomes[1]
               end, null, position from sets
           )
           select round as "round!", scenario as "scenario!",
                  count(*) filter (where outcome = 'passed') as "passed!",
                  count(*) filter (where outcome = 'failed' and cascade_of is null) as "failed!",
                  count(*) filter (where outcome = 'blocked' or cascade_of is not null) as "cascades!",
                  count(*) filter (where outcome = 'error' and cascade_of is null) as "errors!"
           from entries where host <> all($2) or outcome in ('passed', 'failed')
           group by round, scenario order by round desc, min(position)"#,
        &numbers(rounds),
        optional as &[&str],
    )
    .fetch_all(db)
    .await
}

pub async fn findings(db: &mut Db, rounds: &[Round]) -> Result<Vec<(RoundNumber, Finding)>> {
    sqlx::query!(
        r#"select round, finding as "finding: Json<Finding>" from findings
           where round = any($1) order by round, position"#,
        &numbers(rounds),
    )
    .map(|row| (row.round.into(), row.finding.0))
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

/// An attempt that passed or failed, and what it cost.
pub struct Sample {
    pub id: AttemptId,
    pub round: RoundNumber,
    pub scenario: String,
    pub host: String,
    pub passed: bool,
    pub seconds: Option<f64>,
    /// In and out, in the turns that its prompt added.
    pub tokens: Option<f64>,
    pub signature: Option<Signature>,
}

/// Oldest first.
pub async fn samples(db: &mut Db, scenarios: &[&str], rounds: &[Round]) -> Result<Vec<Sample>> {
    sqlx::query!(
        r#"select attempts.id, attempts.round, scenario, attempts.host, outcome = 'passed' as "passed!",
                  evidence -> 'action' as "action: Json<Execution>",
                  nullif(grade -> 'signature', 'null') as "signature: Json<Signature>",
                  (select nullif(sum(input_tokens::float8 + output_tokens), 0) from turns
                   where turns.session = attempts.session
                     and number > (evidence -> 'log' ->> 'earlier_turns')::numeric) as tokens
           from attempts join jobs on jobs.id = job
           where attempts.round = any($1) and scenario = any($2) and counted and control_of is null
             and outcome in ('passed', 'failed')
           order by attempts.id"#,
        &numbers(rounds),
        &Vec::from_iter(scenarios.iter().map(|name| storable(name))),
    )
    .map(|row| Sample {
        id: row.id.into(),
        round: row.round.into(),
        scenario: row.scenario,
        host: row.host,
        passed: row.passed,
        seconds: row.action.map(|action| action.duration.as_secs_f64()),
        tokens: row.tokens,
        signature: row.signature.map(|signature| signature.0),
    })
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

/// The same host's latest pass in an earlier round of the branch, and then all of this round's.
pub async fn peers(db: &mut Db, attempt: &Attempt) -> Result<Vec<Peer>> {
    sqlx::query_as!(
        Peer,
        r#"with tried as not materialized (
               select attempts.id, attempts.round, commit, attempts.host, outcome, feeds_history, depth
               from attempts join rounds on number = attempts.round join jobs on jobs.id = job
               where scenario = $2 and counted and control_of is null
           )
           select id as "id!", round as "round!", commit as "commit!: _", host as "host!", outcome as "outcome: _" from (
               (select * from tried
                where host = $3 and outcome = 'passed' and round < $1 and feeds_history
                  and depth <= (select depth from rounds where number = $1)
                order by round desc limit 1)
               union all
               select * from tried where round = $1
           ) as peers order by round, id"#,
        attempt.round.0,
        attempt.scenario,
        attempt.host,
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
