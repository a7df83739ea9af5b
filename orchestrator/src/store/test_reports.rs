//! Test reports, down to their cases.

use muster_protocol::{Digest, Outcome};
use muster_transcript::test_report::TestReport;
use schemars::JsonSchema;
use serde::Serialize;

use super::{BATCH_ROWS, Db, Result, integer};
use crate::model::test_results::{Tests, identity};

/// `content` names the stored report. Storing it again changes nothing.
pub async fn insert(db: &mut Db, content: Digest, report: &TestReport) -> Result<()> {
    let (id, totals) = (content.to_string(), report.totals());
    let inserted = sqlx::query!(
        "insert into test_reports (id, format, passed, failed, skipped) values ($1, $2, $3, $4, $5)
         on conflict do nothing",
        id,
        report.format.as_str(),
        integer(totals.passed),
        integer(totals.failed),
        integer(totals.skipped),
    );
    if inserted.execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(());
    }

    for (before, batch) in (0_i32..).step_by(BATCH_ROWS).zip(report.cases.chunks(BATCH_ROWS)) {
        sqlx::query!(
            "insert into test_cases (report, position, suite, name, outcome, message, seconds)
             select $1, * from unnest($2::int[], $3::text[], $4::text[], $5::text[], $6::text[], $7::float8[])",
            id,
            &Vec::from_iter((before + 1..).take(batch.len())),
            &Vec::from_iter(batch.iter().map(|case| &*case.suite)) as &[&str],
            &Vec::from_iter(batch.iter().map(|case| &*case.name)) as &[&str],
            &Vec::from_iter(batch.iter().map(|case| case.outcome.as_str())) as &[&str],
            &Vec::from_iter(batch.iter().map(|case| case.message.as_deref())) as &[Option<&str>],
            &Vec::from_iter(batch.iter().map(|case| case.seconds)) as &[Option<f64>],
        )
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestCase")]
pub struct Case {
    pub suite: String,
    pub name: String,
    pub outcome: Outcome,
    pub message: Option<String>,
    pub seconds: Option<f64>,
}

pub async fn cases(db: &mut Db, reports: &[Digest]) -> Result<Vec<Case>> {
    some_cases(db, reports, 0, i64::MAX).await
}

/// Those that failed come first.
pub async fn some_cases(
    db: &mut Db,
    reports: &[Digest],
    offset: i64,
    limit: i64,
) -> Result<Vec<Case>> {
    sqlx::query_as!(
        Case,
        r#"select suite, name, outcome as "outcome: _", message, seconds from test_cases where report = any($1)
           order by outcome <> 'failed', report, position offset $2 limit $3"#,
        &Vec::from_iter(reports.iter().map(Digest::to_string)),
        offset,
        limit,
    )
    .fetch_all(db)
    .await
}

/// Fetches the failures that are too many to be listed, so that they can be compared.
pub async fn load_failures(db: &mut Db, tests: &mut Tests) -> Result<()> {
    if tests.counts.failed > tests.failures.len() {
        let mut all = Vec::new();
        // One at a time, since two files may hold the same report.
        for &report in &tests.reports {
            let cases = cases(db, &[report]).await?.into_iter();
            let failed = cases.filter(|case| case.outcome == Outcome::Failed);
            all.extend(failed.map(|case| identity(&case.suite, &case.name)));
        }
        tests.all_failed = Some(all);
    }
    Ok(())
}
