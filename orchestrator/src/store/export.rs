//! Every graded attempt, a page at a time, with what a flat row needs of its job and its round.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, Utc};
use muster_protocol::{Outcome, measure::Measures};
use muster_verdict::Labels;
use sqlx::types::Json;

use super::{Db, Result, leases};

/// The attempts that were graded in this time. It ends when the export begins, so that no row can
/// bring a column that the header lacks.
#[derive(Clone, Copy)]
pub struct Span {
    from: DateTime<Utc>,
    to: DateTime<Utc>,
}

pub struct Row {
    pub attempt: i64,
    pub round: i64,
    pub purpose: String,
    pub commit: String,
    pub scenario: String,
    pub host: String,
    pub outcome: Outcome,
    pub counted: bool,
    pub rerun: bool,
    pub started_at: DateTime<Utc>,
    pub model: Option<String>,
    pub signature: Option<String>,
    pub reason: Option<String>,
    pub measures: Option<Json<Measures>>,
    /// Of its action, which an attempt that is older than measures has too.
    pub duration: Option<String>,
}

impl Span {
    pub async fn until_now(db: &mut Db, age: Option<Duration>) -> Result<Self> {
        let to = leases::now(db).await?;
        let from = age.and_then(|age| to.checked_sub_signed(chrono::Duration::from_std(age).ok()?));
        Ok(Self { from: from.unwrap_or_default().max(DateTime::UNIX_EPOCH), to })
    }

    /// Oldest first, from the one after the attempt `after`.
    pub async fn rows(self, db: &mut Db, after: i64, limit: i64) -> Result<Vec<Row>> {
        sqlx::query_as!(
            Row,
            r#"select page.id as attempt, page.round, purpose as "purpose!", commit as "commit!", scenario, page.host,
                      outcome as "outcome!: Outcome", counted, rerun_for is not null as "rerun!",
                      coalesce((select max(coalesce(graded_at, created_at)) from attempts earlier
                                where job = page.job and earlier.id < page.id and not is_regrade),
                               leased_at, page.created_at) as "started_at!",
                      grade ->> 'model' as model, signature, grade ->> 'reason' as reason,
                      grade -> 'measures' as "measures: Json<Measures>",
                      evidence -> 'action' ->> 'duration' as duration
               from (
                   select * from attempts
                   where id > $1 and outcome is not null and coalesce(graded_at, created_at) between $3 and $4
                   order by id limit $2
               ) page
               cross join lateral (select * from jobs where id = page.job offset 0) job
               cross join lateral (
                   select (select purpose from rounds where number = page.round) as purpose,
                          (select commit from rounds where number = coalesce(control_of, page.round)) as commit
               ) source
               order by page.id"#,
            after,
            limit,
            self.from,
            self.to,
        )
        .fetch_all(db)
        .await
    }

    pub async fn measure_names(self, db: &mut Db) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            r#"select distinct jsonb_object_keys(grade -> 'measures') as "name!" from attempts
               where coalesce(graded_at, created_at) between $1 and $2"#,
            self.from,
            self.to,
        )
        .fetch_all(db)
        .await
    }

    pub async fn label_names(self, db: &mut Db) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            r#"select distinct jsonb_object_keys(host -> 1 -> 'labels') as "name!"
               from rounds, jsonb_array_elements(plan -> 'hosts') as host
               where number in (select round from attempts where coalesce(graded_at, created_at) between $1 and $2)"#,
            self.from,
            self.to,
        )
        .fetch_all(db)
        .await
    }
}

/// By round and host, as they were when it was planned.
pub async fn labels(db: &mut Db, rounds: &[i64]) -> Result<HashMap<(i64, String), Labels>> {
    let rows = sqlx::query!(
        r#"select number, host ->> 0 as "host!", host -> 1 -> 'labels' as "labels!: Json<Labels>"
           from rounds, jsonb_array_elements(plan -> 'hosts') as host where number = any($1)"#,
        rounds,
    );
    let rows = rows.map(|row| ((row.number, row.host), row.labels.0));
    Ok(rows.fetch_all(db).await?.into_iter().collect())
}
