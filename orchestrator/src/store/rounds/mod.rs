//! Rounds.

mod listing;
pub mod on_branch;

use std::collections::BTreeMap;

use muster_protocol::{Commit, Digest, RoundNumber, RoundState, Trigger, Verdict};
use sqlx::types::Json;

use super::{Db, LockSpace, Result, Run, jsonb, queue, storable};
use crate::model::{
    config::runner_of,
    plan::Plan,
    purpose::{Purpose, SubRound},
    round::{NewRound, Planned},
};

pub use self::listing::{Listing, Round, get, list, newest};

/// Needs a transaction. A sequence would skip numbers after a crash or a rollback.
pub async fn insert(db: &mut Db, round: &NewRound) -> Result<RoundNumber> {
    let Planned { commit, tree, plan, purpose, trigger, depth, feeds_history, at_tip } =
        &round.planned;
    let local =
        plan.hosts.iter().filter(|(_, host)| host.local).map(|(name, _)| runner_of(name).into());
    LockSpace::RoundNumbers.lock(db).await?;
    sqlx::query_scalar!(
        "insert into rounds (number, project, commit, subject, suite, partial, tree, plan, hosts, local_hosts,
                             purpose, trigger, regrade_of, depth, feeds_history, at_tip, due_at, serves, parent)
         select coalesce(max(number), 0) + 1, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,
                $14, $15, now() + make_interval(secs => $16), $17, $18
         from rounds
         returning number",
        round.project,
        commit.as_str(),
        storable(&round.subject),
        plan.selection.suite,
        plan.selection.is_partial(),
        tree.to_string(),
        jsonb(plan)?,
        &Vec::from_iter(plan.hosts.keys().cloned()),
        &local.collect::<Vec<String>>(),
        purpose.as_str(),
        trigger.as_str(),
        purpose.regrade_of().map(|round| round.0),
        depth,
        feeds_history,
        at_tip,
        queue::handicap(*purpose, *trigger).as_secs_f64(),
        purpose.serves().map(|round| round.0),
        round.parent.as_ref().map(Commit::as_str),
    )
    .fetch_one(db)
    .await
    .map(RoundNumber)
}

pub async fn planned(db: &mut Db, number: RoundNumber) -> Result<Planned> {
    sqlx::query!(
        r#"select commit as "commit: Commit", tree as "tree: Digest", plan as "plan: Json<Plan>", purpose,
                  trigger as "trigger: Trigger", regrade_of, depth, feeds_history, at_tip, serves
           from rounds where number = $1"#,
        number.0,
    )
    .map(|row| Planned {
        commit: row.commit,
        tree: row.tree,
        plan: row.plan.0,
        purpose: Purpose::stored(&row.purpose, row.regrade_of, row.serves),
        trigger: row.trigger,
        depth: row.depth,
        feeds_history: row.feeds_history,
        at_tip: row.at_tip,
    })
    .fetch_one(db)
    .await
}

/// Whether it ran every case of the set, and not a chosen few.
pub async fn ran_whole_set(db: &mut Db, round: &Round, set: &str) -> Result<bool> {
    Ok(!round.partial || !planned(db, round.number).await?.plan.is_narrowed(set))
}

/// The rounds in which hosts ran any of the scenarios on any of these commits.
pub async fn that_ran<'a>(
    db: &mut Db,
    commits: impl Iterator<Item = &'a Commit>,
    scenarios: &[&str],
) -> Result<Vec<RoundNumber>> {
    let commits: Vec<&str> = commits.map(Commit::as_str).collect();
    let numbers = sqlx::query_scalar!(
        "select number from rounds where commit = any($1) and regrade_of is null and purpose <> 'try'
           and exists (select from attempts where round = number and scenario = any($2))
         order by number",
        &commits as &[&str],
        scenarios as &[&str],
    );
    Ok(numbers.fetch_all(db).await?.into_iter().map(RoundNumber).collect())
}

/// As a sentence should name them.
pub async fn short_commits(
    db: &mut Db,
    rounds: impl IntoIterator<Item = RoundNumber>,
) -> Result<BTreeMap<RoundNumber, String>> {
    let numbers = Vec::from_iter(rounds.into_iter().map(|round| round.0));
    let rows = sqlx::query!("select number, commit from rounds where number = any($1)", &numbers);
    let rows = rows.map(|row| (row.number.into(), Commit::abbreviate(&row.commit).into()));
    Ok(rows.fetch_all(db).await?.into_iter().collect())
}

/// The latest round of the commit that was not narrowed, a finished one if there is any.
pub async fn latest_whole(db: &mut Db, commit: &Commit) -> Result<Option<RoundNumber>> {
    let number = sqlx::query_scalar!(
        "select number from rounds where commit = $1 and not partial
         order by state = 'finished' desc, number desc limit 1",
        commit.as_str(),
    );
    Ok(number.fetch_optional(db).await?.map(RoundNumber))
}

/// The commits with rounds whose hashes start with `prefix`; at most two.
pub async fn commits_starting_with(db: &mut Db, prefix: &str) -> Result<Vec<Commit>> {
    sqlx::query_scalar!(
        r#"select distinct commit as "commit: Commit" from rounds where starts_with(commit, $1) limit 2"#,
        prefix
    )
    .fetch_all(db)
    .await
}

/// The round that says most of the commit, or of the change, whose hash starts with `prefix`.
pub async fn most_telling(db: &mut Db, prefix: &str) -> Result<Option<RoundNumber>> {
    let number = sqlx::query_scalar!(
        "select number from rounds where starts_with(commit, $1) or starts_with(refs #>> '{head,commit}', $1)
         order by purpose <> 'qualification', partial, number desc limit 1",
        prefix,
    );
    Ok(number.fetch_optional(db).await?.map(RoundNumber))
}

/// The latest tree of the commit that has not been pruned.
pub async fn tree_of(db: &mut Db, commit: &Commit) -> Result<Option<Digest>> {
    sqlx::query_scalar!(
        r#"update blobs set used_at = now()
           where pruned_at is null and digest = (
               select tree from rounds join blobs on digest = tree
               where commit = $1 and pruned_at is null order by number desc limit 1)
           returning digest as "digest: Digest""#,
        commit.as_str(),
    )
    .fetch_optional(db)
    .await
}

pub async fn open_before(db: &mut Db, number: RoundNumber) -> Result<Vec<RoundNumber>> {
    sqlx::query_scalar!(
        r#"select number as "number: RoundNumber" from rounds
           where ended_at is null and number < $1 order by number"#,
        number.0,
    )
    .fetch_all(db)
    .await
}

/// Locks the round until the transaction ends, and says whether it is still open.
pub async fn lock_open(db: &mut Db, number: RoundNumber) -> Result<bool> {
    let open = sqlx::query_scalar!(
        r#"select ended_at is null as "open!" from rounds where number = $1 for no key update"#,
        number.0,
    );
    Ok(open.fetch_optional(db).await?.unwrap_or(false))
}

pub async fn mark_running(db: &mut Db, number: RoundNumber) -> Result<()> {
    sqlx::query!(
        "update rounds set state = 'running', started_at = clock_timestamp()
         where number = $1 and state = 'queued'",
        number.0
    )
    .run(db)
    .await
}

pub async fn end(
    db: &mut Db,
    number: RoundNumber,
    state: RoundState,
    verdict: Option<Verdict>,
) -> Result<()> {
    sqlx::query!(
        "update rounds set state = $2, verdict = $3, ended_at = clock_timestamp() where number = $1",
        number.0,
        state.as_str(),
        verdict.map(Verdict::as_str),
    )
    .run(db)
    .await
}

/// The rounds that serve this one.
pub async fn sub_rounds(db: &mut Db, round: RoundNumber) -> Result<Vec<(SubRound, RoundNumber)>> {
    let rows = sqlx::query!(
        "select purpose, number from rounds where serves = $1 order by number",
        round.0
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.filter_map(|row| Some((row.purpose.parse().ok()?, row.number.into()))).collect())
}
