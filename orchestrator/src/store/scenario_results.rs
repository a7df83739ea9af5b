//! One scenario's or set's results across rounds.

use std::collections::BTreeMap;

use muster_protocol::{
    AttemptId, Outcome, RoundNumber,
    evidence::Execution,
    measure::{self, Measures},
};
use muster_verdict::Score;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::types::Json;

use super::{Db, Result, branch::numbers, rounds::Round, storable};
use crate::model::{measures::SetMeasures, signature::Signature};

/// An attempt that passed or failed, and what it cost.
pub struct Sample {
    pub id: AttemptId,
    pub round: RoundNumber,
    pub host: String,
    pub passed: bool,
    pub measures: Measures,
}

/// Oldest first. A grade from before there were measures has its time and its tokens all the same.
pub async fn samples(db: &mut Db, scenario: &str, rounds: &[Round]) -> Result<Vec<Sample>> {
    sqlx::query!(
        r#"select attempts.id, attempts.round, attempts.host, outcome = 'passed' as "passed!",
                  grade -> 'measures' as "measures: Json<Measures>", evidence -> 'action' as "action: Json<Execution>",
                  tokens_in, tokens_out
           from attempts join jobs on jobs.id = job cross join lateral (
               select nullif(sum(input_tokens::float8), 0) as tokens_in, nullif(sum(output_tokens::float8), 0) as tokens_out
               from turns where not grade ? 'measures' and turns.session = attempts.session
                 and number > (evidence -> 'log' ->> 'earlier_turns')::numeric
           ) logged
           where attempts.round = any($1) and scenario = $2 and counted and control_of is null
             and outcome in ('passed', 'failed')
           order by attempts.id"#,
        &numbers(rounds),
        storable(scenario),
    )
    .map(|row| {
        let derived = [
            (measure::SECONDS, row.action.map(|action| action.duration.as_secs_f64())),
            (measure::TOKENS_IN, row.tokens_in),
            (measure::TOKENS_OUT, row.tokens_out),
        ];
        let derived = derived.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        Sample {
            id: row.id.into(),
            round: row.round.into(),
            host: row.host,
            passed: row.passed,
            measures: row.measures.map_or_else(|| derived.collect(), |measures| measures.0),
        }
    })
    .fetch_all(db)
    .await
}

/// What a round stored of a set as a whole, so that its cases need not be read.
pub struct SetSummary {
    pub round: RoundNumber,
    pub scores: Vec<Score>,
    /// By host.
    pub measures: BTreeMap<String, SetMeasures>,
}

/// Of the rounds that scored it, oldest first.
pub async fn set_summaries(db: &mut Db, set: &str, rounds: &[Round]) -> Result<Vec<SetSummary>> {
    sqlx::query!(
        r#"select number, scores as "scores: Json<Vec<Score>>",
                  totals -> 'sets' -> $2 as "measures: Json<BTreeMap<String, SetMeasures>>"
           from rounds where number = any($1) and scores @> jsonb_build_array(jsonb_build_object('scenario', $2::text))
           order by number"#,
        &numbers(rounds),
        storable(set),
    )
    .map(|row| SetSummary {
        round: row.number.into(),
        scores: row.scores.0.into_iter().filter(|it| it.scenario.as_deref() == Some(set)).collect(),
        measures: row.measures.map(|measures| measures.0).unwrap_or_default(),
    })
    .fetch_all(db)
    .await
}

/// A host on which it was blocked, or ended in an error.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "MissingResult")]
pub struct Gap {
    pub round: RoundNumber,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub outcome: Outcome,
    pub cascade_of: Option<String>,
}

/// Newest first.
pub async fn gaps(db: &mut Db, scenario: &str, rounds: &[Round]) -> Result<Vec<Gap>> {
    sqlx::query_as!(
        Gap,
        r#"select round, host, outcome as "outcome: _", split_part(cascade_of, '[', 1) as cascade_of from cells
           where round = any($1) and scenario = $2 and outcome in ('blocked', 'error') order by round desc"#,
        &numbers(rounds),
        storable(scenario),
    )
    .fetch_all(db)
    .await
}

/// The failures that share a signature.
pub struct Failures {
    pub signature: Signature,
    pub count: i64,
    pub hosts: Vec<String>,
    pub latest: AttemptId,
}

/// The most frequent first. Those of a set are those of its cases.
pub async fn failures(
    db: &mut Db,
    scenario: &str,
    rounds: &[Round],
    limit: i64,
) -> Result<Vec<Failures>> {
    sqlx::query!(
        r#"select count as "count!", hosts as "hosts!", id as "id!", grade -> 'signature' as "signature!: Json<Signature>" from (
               select count(*), array_agg(distinct attempts.host) as hosts, max(attempts.id) as id
               from attempts join jobs on jobs.id = job
               where attempts.round = any($1) and outcome = 'failed' and counted and control_of is null
                 and signature is not null and (scenario = $2 or starts_with(scenario, $2 || '['))
               group by signature order by 1 desc, 3 desc limit $3
           ) shared join attempts using (id) order by count desc, id desc"#,
        &numbers(rounds),
        storable(scenario),
        limit,
    )
    .map(|row| Failures { signature: row.signature.0, count: row.count, hosts: row.hosts, latest: row.id.into() })
    .fetch_all(db)
    .await
}
