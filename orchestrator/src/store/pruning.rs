//! Drops the content of old evidence. Every row that tells an outcome stays.

use std::time::Duration;

use chrono::{DateTime, Utc};
use muster_protocol::DEPLOY;
use serde::Serialize;

use super::{Db, Result, trees};

/// Small enough that no upload waits long for a blob's row.
const BATCH_BLOBS: usize = 200;

#[derive(Default, Serialize)]
pub struct Pruned {
    pub pieces: i64,
    /// As stored, that is, compressed.
    pub bytes: i64,
}

/// With `dry_run`, only counts what would go.
pub async fn prune(db: &mut Db, older_than: Duration, dry_run: bool) -> Result<Pruned> {
    let Cutoffs { ended, used } = cutoffs(db, older_than).await?;
    let mut pruned = Pruned::default();
    let unwanted = unwanted(db, ended, used).await?;
    for batch in unwanted.chunks(BATCH_BLOBS) {
        // Whatever was stored again since the list was made has a later `used_at`, and stays.
        let dropped = sqlx::query_as!(
            Pruned,
            r#"with doomed as (
                   select digest from blobs
                   where digest = any($1) and used_at < $2 and pruned_at is null
                   for no key update skip locked
               ), marked as (
                   update blobs set pruned_at = now() where digest in (select * from doomed) and not $3
               ), dropped as (
                   delete from blob_chunks where digest in (select * from doomed) and not $3
               ), unsearchable as (
                   delete from long_failures where session in (select * from doomed) and not $3
               ), unlisted as (
                   delete from trees where digest in (select * from doomed) and not $3
               )
               select (select count(*) from doomed) as "pieces!",
                      (select coalesce(sum(octet_length(bytes)), 0) from blob_chunks
                       where digest in (select * from doomed)) as "bytes!""#,
            batch,
            used,
            dry_run,
        );
        let Pruned { pieces, bytes } = dropped.fetch_one(&mut *db).await?;
        pruned.pieces += pieces;
        pruned.bytes += bytes;
    }
    pruned.bytes += trees::drop_unused_chunks(db, dry_run.then_some(&unwanted)).await?;
    Ok(pruned)
}

struct Cutoffs {
    /// Rounds that ended before this are old.
    ended: DateTime<Utc>,
    /// A blob that was stored after this may be about to be named by a job that is at work.
    used: DateTime<Utc>,
}

async fn cutoffs(db: &mut Db, age: Duration) -> Result<Cutoffs> {
    const CENTURY: Duration = Duration::from_hours(24 * 365 * 100);
    sqlx::query_as!(
        Cutoffs,
        r#"select ended as "ended!",
                  least(ended, (select min(created_at) - interval '1 hour' from rounds where ended_at is null))
                      as "used!"
           from (select now() - make_interval(secs => $1) as ended) cutoff"#,
        age.min(CENTURY).as_secs_f64(),
    )
    .fetch_one(db)
    .await
}

/// The blobs that nothing worth keeping names.
///
/// A cell is in trouble while its latest result at the head of the branch is anything but a pass
/// without a finding, or a case's ordinary failure. Its evidence is kept from the last such result
/// on. Digests are found by their shape, so that a field which a later release adds to evidence or
/// grades cannot be overlooked.
async fn unwanted(db: &mut Db, ended: DateTime<Utc>, used: DateTime<Utc>) -> Result<Vec<String>> {
    sqlx::query_scalar!(
        r#"with judged as (
               select round, scenario, host,
                      at_tip or depth = max(depth) over (partition by scenario, host order by round) as at_head,
                      (outcome = 'passed' or case_id is not null and outcome <> 'error') and not exists (
                          select from findings
                          where findings.round = cells.round and finding -> 'hosts' ? host
                            and (finding ->> 'scenario' = scenario or finding -> 'scenarios' ? scenario
                                 or finding ->> 'scenario' || '[' || case_id || ']' = scenario
                                    and finding -> 'cases' ? case_id)) as clean
               from cells join rounds on number = round
               where feeds_history and outcome not in ('skipped', 'cancelled')
           ), latest as (
               select scenario, host, max(round) as round,
                      coalesce(max(round) filter (where clean), 0) as last_clean
               from judged where at_head group by scenario, host
           ), troubled as (
               select scenario, case when scenario = $3 then split_part(host, '/', 1) else host end as host,
                      last_clean as since
               from latest
               -- A deployment has a cell only when it goes wrong, so any later pass shows it mended.
               where round > last_clean and not (scenario = $3 and exists (
                   select from latest other where other.host = latest.host and other.last_clean > latest.round))
           ), recent as (
               select number from rounds where ended_at is null or ended_at >= $1
           ), kept as (
               select evidence, grade, session from attempts
               where round in (select * from recent) or exists (
                   select from troubled
                   where (troubled.scenario, troubled.host) = (attempts.scenario, attempts.host) and since <= round)
           ), last_deployed as (
               select max(number) from attempts
               join jobs on jobs.id = job join rounds on number = attempts.round
               where scenario = $3 and outcome = 'passed' and counted
                 and feeds_history and control_of is null
               group by attempts.host
           ), last_good as (
               select max(number) from rounds where feeds_history and verdict is not null
               group by suite, verdict
           ), wanted (digest) as (
               select (regexp_matches(concat(evidence::text, ' ', grade::text, ' ', session), '[0-9a-f]{64}', 'g'))[1]
               from kept
               union all
               select output from faults
               where round in (select * from recent)
                  or exists (select from troubled where troubled.host = faults.host and since <= round)
               union all
               select tree from rounds where number in (
                   select * from recent union select * from last_deployed union select * from last_good)
               union all
               select jsonb_path_query(plan, '$.scenarios[*][1].case.workspace') #>> '{}'
               from rounds where ended_at is null
               union all
               select jsonb_path_query(plan, '$.scenarios[*][1].check_files.*[*]') #>> '{}'
               from rounds where ended_at is null
               union all
               select jsonb_path_query(plan, '$.local_copies[*].digest') #>> '{}'
               from rounds where ended_at is null
               union all
               select digest from imported_files
           )
           select digest as "digest!" from (
               select digest from blobs where pruned_at is null and used_at < $2
               except select digest from wanted
           ) unwanted"#,
        ended,
        used,
        DEPLOY,
    )
    .fetch_all(db)
    .await
}
