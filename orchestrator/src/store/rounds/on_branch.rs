//! The branch's rounds in the order of its commits. A rerun of an old commit has a high number, so
//! these go by depth.

use muster_protocol::RoundNumber;

use super::{Round, get, listing::numbered, ran_whole_set};
use crate::store::{Db, Result, storable};

/// The latest whole round of each suite, on the commits at so many depths from `deepest` back.
pub async fn latest_of_suites(db: &mut Db, deepest: i64, depths: i64) -> Result<Vec<Round>> {
    let numbers = sqlx::query_scalar!(
        r#"with whole as not materialized (
               select number, commit, suite, depth from rounds where feeds_history and not partial and verdict is not null
           )
           select max(number) as "number!" from whole
           where depth = any(array(select distinct depth from whole where depth <= $1 order by depth desc limit $2))
           group by commit, suite"#,
        deepest,
        depths,
    );
    let numbers = numbers.fetch_all(&mut *db).await?;
    numbered(db, &numbers).await
}

/// All that had the scenario or set, probes included, at so many depths from `deepest` back. A set
/// that has no score in a round is found by its `cell`, which is any one case.
pub async fn with_scenario(
    db: &mut Db,
    (scenario, cell): (&str, &str),
    deepest: i64,
    depths: i64,
) -> Result<Vec<Round>> {
    // Each `offset 0` has Postgres ask round by round, and so stop early.
    let numbers = sqlx::query_scalar!(
        r#"with having_it as not materialized (
               select number, depth from rounds
               where (feeds_history or purpose = 'bisection')
                 and (exists (select from attempts where round = number and scenario = $4 offset 0)
                      or exists (select from cells where round = number and scenario = $4
                                 and outcome in ('blocked', 'error') offset 0)
                      or scores @> jsonb_build_array(jsonb_build_object('scenario', $3::text)))
           )
           select number as "number!" from having_it
           where depth = any(array(select distinct depth from having_it where depth <= $1 order by depth desc limit $2))"#,
        deepest,
        depths,
        storable(scenario),
        storable(cell),
    );
    let numbers = numbers.fetch_all(&mut *db).await?;
    numbered(db, &numbers).await
}

/// The whole round that qualified the newest commit up to this round's: of its suite, or of all.
pub async fn last_good(db: &mut Db, round: &Round) -> Result<Option<Round>> {
    let number = sqlx::query_scalar!(
        "select number from rounds
         where feeds_history and not partial and verdict = 'qualified' and (depth, number) < ($1, $2) and depth <= $1
           and (suite is null or $3::text is null or suite = $3)
         order by depth desc, suite is not distinct from $3 desc, number desc limit 1",
        round.depth,
        round.number.0,
        round.suite,
    );
    let Some(number) = number.fetch_optional(&mut *db).await? else { return Ok(None) };
    get(db, number.into()).await
}

/// The round before this one that ran the whole set, if one of the last few with a score did.
pub async fn last_scoring(
    db: &mut Db,
    round: RoundNumber,
    set: &str,
) -> Result<Option<RoundNumber>> {
    let numbers = sqlx::query_scalar!(
        "select earlier.number from rounds own, rounds earlier
         where own.number = $1 and earlier.feeds_history and earlier.depth <= own.depth
           and (earlier.depth, earlier.number) < (own.depth, own.number)
           and earlier.scores @> jsonb_build_array(jsonb_build_object('scenario', $2::text))
         order by earlier.depth desc, earlier.partial, earlier.number desc limit 20",
        round.0,
        storable(set),
    );
    for number in numbers.fetch_all(&mut *db).await? {
        if let Some(earlier) = get(db, number.into()).await?
            && ran_whole_set(db, &earlier, set).await?
        {
            return Ok(Some(earlier.number));
        }
    }
    Ok(None)
}
