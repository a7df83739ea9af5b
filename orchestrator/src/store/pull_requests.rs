//! Pull requests, and the commits of theirs that a maintainer has approved.

use std::time::Duration;

use muster_protocol::{Commit, PullState, RoundNumber, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Db, LockSpace, Result, Run, storable};

#[derive(Clone, Serialize, JsonSchema)]
pub struct PullRequest {
    pub number: i64,
    pub title: String,
    pub author: String,
    pub head: Option<Commit>,
    /// The name of the branch.
    pub base: String,
    pub state: PullState,
    pub round: Option<RoundNumber>,
    pub verdict: Option<Verdict>,
    /// Why Muster cannot deal with it for now.
    pub reason: Option<String>,
    /// Why it is ignored, conflicting, refused or cancelled. Unlike `reason`, this is settled.
    pub explanation: Option<String>,
    #[serde(skip)]
    pub clone_url: Option<String>,
    /// A rerun of its round, which is yet to take that one's place.
    #[serde(skip)]
    pub rerun: Option<RoundNumber>,
    #[serde(skip)]
    pub stamp: String,
    #[serde(skip)]
    pub read_through: i64,
    #[serde(skip)]
    pub comment: Option<i64>,
    #[serde(skip)]
    hints: i64,
    #[serde(skip)]
    looks: i64,
}

/// Whoever has it talks to GitHub, for as long as the connection lasts.
pub async fn try_lock(db: &mut Db) -> Result<bool> {
    LockSpace::GitHub.try_lock(db, "").await
}

/// Asks for a sync. One that has failed keeps its time, so that polls do not hurry its retries.
pub async fn hint(db: &mut Db, number: i64) -> Result<()> {
    sqlx::query!(
        "insert into pull_requests as old (number, look_at) values ($1, now())
         on conflict (number) do update set look_at = coalesce(old.look_at, now()), hints = old.hints + 1",
        number,
    )
    .run(db)
    .await
}

/// The one that has waited longest for a sync, or whose round has ended.
pub async fn next_due(db: &mut Db) -> Result<Option<PullRequest>> {
    let number = sqlx::query_scalar!(
        "select pull.number from pull_requests pull left join rounds on rounds.number = pull.round
         where (pull.state <> 'closed' or look_at is not null)
           and (look_at <= now() or look_at is null and pull.state = 'running' and ended_at is not null)
         order by coalesce(look_at, ended_at), pull.number limit 1",
    );
    let Some(number) = number.fetch_optional(&mut *db).await? else { return Ok(None) };
    get(db, number).await
}

pub async fn get(db: &mut Db, number: i64) -> Result<Option<PullRequest>> {
    Ok(select(db, Some(number)).await?.pop())
}

/// The latest first.
pub async fn open(db: &mut Db) -> Result<Vec<PullRequest>> {
    select(db, None).await
}

async fn select(db: &mut Db, number: Option<i64>) -> Result<Vec<PullRequest>> {
    sqlx::query_as!(
        PullRequest,
        r#"select pull.number, title, author, head as "head: _", base, pull.state as "state: _",
                  round as "round: _", verdict as "verdict?: _", trouble as reason, stamp, read_through,
                  comment, hints, looks, explanation, clone_url, rerun as "rerun: _"
           from pull_requests pull left join rounds on rounds.number = pull.round
           where pull.number = $1 or $1 is null and pull.state <> 'closed'
           order by pull.number desc"#,
        number,
    )
    .fetch_all(db)
    .await
}

/// Locks it until the transaction ends. False if another look has ended since it was read.
pub async fn claim(db: &mut Db, pull: &PullRequest) -> Result<bool> {
    let claimed = sqlx::query!(
        "update pull_requests set looks = looks + 1 where number = $1 and looks = $2",
        pull.number,
        pull.looks,
    );
    Ok(claimed.execute(db).await?.rows_affected() == 1)
}

/// Ends a sync. If there has been news since it began, another is owed.
pub async fn update(db: &mut Db, pull: &PullRequest) -> Result<()> {
    sqlx::query!(
        "update pull_requests
         set look_at = case when hints <> $2 then now() end, trouble = null, title = $3, author = $4,
             stamp = $5, head = $6, base = $7, state = $8, round = $9, read_through = $10,
             explanation = $11, clone_url = $12, rerun = nullif(rerun, $13)
         where number = $1",
        pull.number,
        pull.hints,
        storable(&pull.title),
        storable(&pull.author),
        pull.stamp,
        pull.head.as_ref().map(Commit::as_str),
        storable(&pull.base),
        pull.state.as_str(),
        pull.round.map(|round| round.0),
        pull.read_through,
        pull.explanation.as_deref().map(storable),
        pull.clone_url.as_deref().map(storable),
        pull.rerun.map(|round| round.0),
    )
    .run(db)
    .await
}

/// Offers the `rerun` to the open pull request whose verdict rests on what `original` ran, if any does.
pub async fn offer_rerun(db: &mut Db, original: RoundNumber, rerun: RoundNumber) -> Result<()> {
    sqlx::query!(
        "update pull_requests pull set rerun = $2, look_at = coalesce(look_at, now()), hints = hints + 1
         from rounds original, rounds current
         where original.number = $1 and current.number = pull.round and pull.state <> 'closed'
           and (original.refs, original.suite) is not distinct from (current.refs, current.suite)",
        original.0,
        rerun.0,
    )
    .run(db)
    .await
}

pub async fn postpone(db: &mut Db, number: i64, pause: Duration, trouble: &str) -> Result<()> {
    sqlx::query!(
        "update pull_requests set look_at = now() + make_interval(secs => $2), trouble = $3 where number = $1",
        number,
        pause.as_secs_f64(),
        storable(trouble),
    )
    .run(db)
    .await
}

pub async fn set_comment(db: &mut Db, number: i64, comment: i64) -> Result<()> {
    sqlx::query!("update pull_requests set comment = $2 where number = $1", number, comment)
        .run(db)
        .await
}

/// With no `approver`, it is an operator's.
pub async fn approve(
    db: &mut Db,
    number: i64,
    commit: &Commit,
    approver: Option<&str>,
) -> Result<()> {
    sqlx::query!(
        "insert into approvals (pull_request, commit, approver) values ($1, $2, $3) on conflict do nothing",
        number,
        commit.as_str(),
        approver,
    )
    .run(db)
    .await
}

pub async fn is_approved(db: &mut Db, number: i64, commit: &Commit) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select exists (select from approvals where (pull_request, commit) = ($1, $2)) as "is_approved!""#,
        number,
        commit.as_str(),
    )
    .fetch_one(db)
    .await
}
