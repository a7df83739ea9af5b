//! Postgres, and all of Muster's SQL: a file for each subject.
//!
//! A transaction that locks several rows takes them in this order: attempt, round, job. A claim
//! takes its host and then a job, but waits for neither.

pub mod attempts;
pub mod backups;
pub mod bisection_orders;
pub mod bisections;
pub mod blobs;
pub mod branch;
pub mod clock;
pub mod cluster;
pub mod comparisons;
pub mod conflicting_changes;
mod database;
pub mod export;
pub mod gauges;
pub mod github_polls;
pub mod grading;
pub mod histories;
pub mod holders;
pub mod hosts;
pub mod imported_files;
pub mod imported_results;
pub mod jobs;
pub mod journeys;
pub mod judgements;
pub mod judging;
pub mod leases;
pub mod live_outputs;
pub mod logins;
pub mod logs;
pub mod merge_groups;
pub mod notices;
pub mod outbox;
pub mod progress;
pub mod pruning;
pub mod pull_requests;
pub mod queue;
pub mod regrades;
pub mod repository_marks;
pub mod reruns;
pub mod rounds;
pub mod scenario_results;
pub mod schedules;
pub mod schema;
pub mod sessions;
pub mod sick_hosts;
pub mod side_rounds;
mod storage;
pub mod test_reports;
pub mod tokens;
pub mod totals;
pub mod traces;
pub mod trees;
pub mod wakes;

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use sqlx::{AssertSqlSafe, PgPool, Postgres, Transaction, postgres::PgArguments, query::Query};

pub use self::{
    database::{Database, OpenError, URL_VARIABLE},
    storage::{Ailment, Storage},
};

/// A connection, or a transaction on one.
pub type Db = sqlx::PgConnection;

pub use sqlx::{Error, Result};

/// How many rows go into one statement, which is built in memory.
pub const BATCH_ROWS: usize = 5000;

/// How long a transaction may stall while others wait for its locks.
pub const STALL_LIMIT: Duration = Duration::from_secs(10);

/// Left to itself, Postgres plans some statements anew each time, which costs more than running
/// them. It also trusts statistics that a queue outdates in a second.
const BY_INDEX: &str = "
    set local plan_cache_mode = force_generic_plan; set local jit = off;
    set local enable_seqscan = off; set local enable_bitmapscan = off";

pub type Tx = Transaction<'static, Postgres>;

/// Begins a transaction with no slow work in it. Postgres ends it if its coordinator freezes or
/// vanishes.
pub async fn begin(pool: &PgPool) -> Result<Tx> {
    begin_with(pool, "").await
}

/// The same for those that every job goes through, whose statements all go by index.
pub async fn begin_by_index(pool: &PgPool) -> Result<Tx> {
    begin_with(pool, BY_INDEX).await
}

async fn begin_with(pool: &PgPool, settings: &str) -> Result<Tx> {
    let limit = STALL_LIMIT.as_millis();
    let begin =
        format!("begin; set local idle_in_transaction_session_timeout = {limit}; {settings}");
    pool.begin_with(AssertSqlSafe(begin)).await
}

trait Run {
    /// Executes a statement, however many rows it affects.
    async fn run(self, db: &mut Db) -> Result<()>;
}

impl Run for Query<'_, Postgres, PgArguments> {
    async fn run(self, db: &mut Db) -> Result<()> {
        self.execute(db).await.map(drop)
    }
}

/// The first halves of Muster's advisory lock keys, so that they meet nobody else's.
#[derive(Clone, Copy)]
enum LockSpace {
    RoundNumbers = 0x4d75_0001,
    LocalHosts = 0x4d75_0002,
    Imports = 0x4d75_0003,
    Histories = 0x4d75_0004,
    Bisections = 0x4d75_0005,
    Traces = 0x4d75_0006,
    GitHub = 0x4d75_0007,
    Trees = 0x4d75_0008,
    Schema = 0x4d75_0009,
}

impl LockSpace {
    /// Waits for the whole space, and holds it until the transaction ends.
    async fn lock(self, db: &mut Db) -> Result<()> {
        sqlx::query!("select from pg_advisory_xact_lock($1, 0)", self as i32).run(db).await
    }

    /// Takes one name of the space for as long as the connection lasts. Its holder may ask again.
    async fn try_lock(self, db: &mut Db, name: &str) -> Result<bool> {
        sqlx::query_scalar!(
            r#"select pg_try_advisory_lock($1, hashtext($2)) as "locked!""#,
            self as i32,
            name,
        )
        .fetch_one(db)
        .await
    }
}

/// A span that a step of the clock has made negative is none at all.
fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// The readers' limits keep every count far below where this would saturate.
fn integer(count: usize) -> i32 {
    i32::try_from(count).unwrap_or(i32::MAX)
}

/// Postgres takes no NUL in text or jsonb. Raw evidence is in blobs, so only prose is changed.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

fn jsonb(value: &impl Serialize) -> Result<Value> {
    fn clean(value: Value) -> Value {
        match value {
            Value::String(text) => Value::String(storable(&text)),
            Value::Array(items) => items.into_iter().map(clean).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, value)| (storable(&key), clean(value))).collect()
            }
            other => other,
        }
    }
    serde_json::to_value(value).map(clean).map_err(|error| Error::Encode(error.into()))
}
