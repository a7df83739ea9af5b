//! The history of each scenario, in the table `memories`: baselines, references and open regressions.

use std::collections::HashMap;

use muster_protocol::RoundNumber;
use muster_verdict::History;
use sqlx::{PgPool, types::Json};

use super::{Db, LockSpace, Result, Run, begin, jsonb, storable};

/// Grows whenever a round or `muster accept` adds to a history.
pub async fn version(db: &mut Db) -> Result<Option<i64>> {
    sqlx::query_scalar!("select max(id) from memories").fetch_one(db).await
}

/// Locks all histories until the transaction ends, so that two rounds which end together do not
/// forget each other. False if they have changed since they were `seen`, or someone else has them.
pub async fn lock_at(db: &mut Db, seen: Option<i64>) -> Result<bool> {
    let locked = sqlx::query_scalar!(
        r#"select pg_try_advisory_xact_lock($1, 0) as "locked!""#,
        LockSpace::Histories as i32,
    );
    Ok(locked.fetch_one(&mut *db).await? && version(db).await? == seen)
}

/// As of commits no deeper than `depth`, and of rounds before `round`.
pub async fn get(
    db: &mut Db,
    scenarios: &[&str],
    depth: i64,
    round: RoundNumber,
) -> Result<HashMap<String, History>> {
    select(db, scenarios, depth, round, false).await
}

/// The same, without those that have nothing open, as most of a large set's cases have not.
pub async fn with_open_findings(
    db: &mut Db,
    scenarios: &[&str],
    depth: i64,
    round: RoundNumber,
) -> Result<HashMap<String, History>> {
    select(db, scenarios, depth, round, true).await
}

async fn select(
    db: &mut Db,
    scenarios: &[&str],
    depth: i64,
    round: RoundNumber,
    only_open: bool,
) -> Result<HashMap<String, History>> {
    let rows = sqlx::query!(
        r#"select wanted as "scenario!", memory as "memory: Json<History>"
           from unnest($1::text[]) as wanted
           cross join lateral (
               select memory from memories where scenario = wanted and depth <= $2 and round < $3
               order by depth desc, id desc limit 1
           ) latest
           where not $4 or memory @? '$.hosts.*.open'"#,
        scenarios as &[&str],
        depth,
        round.0,
        only_open,
    );
    Ok(rows.fetch_all(db).await?.into_iter().map(|row| (row.scenario, row.memory.0)).collect())
}

pub async fn insert(
    db: &mut Db,
    round: RoundNumber,
    depth: i64,
    histories: &[(String, History)],
) -> Result<()> {
    sqlx::query!(
        "insert into memories (round, depth, scenario, memory) select $1, $2, * from unnest($3::text[], $4::jsonb[])",
        round.0,
        depth,
        &Vec::from_iter(histories.iter().map(|(scenario, _)| &**scenario)) as &[&str],
        &histories.iter().map(|(_, history)| jsonb(history)).collect::<Result<Vec<_>>>()?,
    )
    .run(db)
    .await
}

/// Starts anew the baseline of a scenario and of those that fell with it, or of every case of a
/// set. False if there is none.
pub async fn accept(pool: &PgPool, scenario: &str) -> Result<bool> {
    let mut tx = begin(pool).await?;
    LockSpace::Histories.lock(&mut tx).await?;
    let accepted = sqlx::query!(
        "with latest as (
             select distinct on (scenario) scenario, depth, round,
                    memory @? '$.hosts.*.open.pooled' and strpos(scenario, '[') = 0 as fell_together
             from memories
             where strpos(scenario, '[') = 0 or scenario = $1 or starts_with(scenario, $1 || '[')
             order by scenario, depth desc, id desc
         )
         insert into memories (scenario, depth, round, memory)
         select scenario, depth, round, $2 from latest
         where scenario = $1
            or fell_together and (select fell_together from latest where scenario = $1)
            or exists (
                select from findings
                where round = (select max(number) from cells join rounds on number = cells.round
                               where cells.scenario = $1 and feeds_history)
                  and finding ->> 'class' = 'drift' and finding -> 'scenarios' ?& array[$1, latest.scenario])
            or (round, scenario) in (
                select round, scenario from cells
                where round in (select round from latest) and scenario = $1 || '[' || case_id || ']')",
        &*storable(scenario),
        jsonb(&History::accepted())?,
    );
    let accepted = accepted.execute(&mut *tx).await?.rows_affected();
    tx.commit().await.map(|()| accepted > 0)
}

/// Takes a measure's latest level as its baseline: in a scenario or set, or else in all. False if there is none.
pub async fn accept_measure(pool: &PgPool, measure: &str, scenario: Option<&str>) -> Result<bool> {
    let mut tx = begin(pool).await?;
    LockSpace::Histories.lock(&mut tx).await?;
    let latest = sqlx::query!(
        r#"select distinct on (scenario) id, memory as "memory: Json<History>" from memories
           where $1::text is null or scenario = $1 or starts_with(scenario, $1 || '[')
           order by scenario, depth desc, id desc"#,
        scenario.map(storable),
    );
    let (mut ids, mut histories) = (Vec::new(), Vec::new());
    for mut row in latest.fetch_all(&mut *tx).await? {
        if row.memory.accept(measure) {
            ids.push(row.id);
            histories.push(jsonb(&row.memory.0)?);
        }
    }
    sqlx::query!(
        "insert into memories (scenario, depth, round, memory)
         select scenario, depth, round, accepted from unnest($1::bigint[], $2::jsonb[]) as new (id, accepted)
         join memories using (id)",
        &ids,
        &histories,
    )
    .run(&mut tx)
    .await?;
    tx.commit().await.map(|()| !ids.is_empty())
}

/// Starts anew each baseline that was last fed before schema 13, when trees had neither submodules nor
/// Git LFS files. Against it, a commit would be blamed for their arrival.
pub async fn drop_those_of_partial_trees(db: &mut Db) -> Result<()> {
    sqlx::query!(
        "insert into memories (scenario, depth, round, memory)
         select scenario, latest.depth, round, $1
         from (select distinct on (scenario) * from memories order by scenario, depth desc, id desc) latest
         join rounds on number = round join blobs on digest = tree
         where memory <> $1 and pruned_at is null and not exists (select from trees where digest = tree)",
        jsonb(&History::accepted())?,
    )
    .run(db)
    .await
}

/// After the branch was rewritten to be shorter, what was known of its old tip holds for the new.
pub async fn follow_tip(db: &mut Db, depth: i64) -> Result<()> {
    sqlx::query!("update memories set depth = $1 where depth > $1", depth).run(db).await
}
