//! Finds, cancels and follows rounds, and accepts what they found.

use muster_protocol::{RoundNumber, prose};
use sqlx::PgPool;

use super::{Error, ProjectSnapshot, Result};
use crate::{
    engine::{self, Coordinator},
    model::config::Config,
    report::{Report, progress::RoundProgress},
    store::{self, bisections, histories, imported_files, rounds},
};

pub async fn report(pool: &PgPool, round: RoundNumber) -> Result<Report> {
    let report = Report::load(&mut *pool.acquire().await?, round).await?;
    if let Some(report) = report {
        return Ok(report);
    }
    let remedy = match latest(pool).await {
        Ok(latest) => format!("the latest is {latest}"),
        Err(none @ Error::Missing(_)) => none.brief(),
        Err(error) => return Err(error),
    };
    Err(Error::missing(format!("there is no round {round}"), remedy))
}

pub async fn progress(coordinator: &Coordinator, number: RoundNumber) -> Result<RoundProgress> {
    let mut db = coordinator.db().await?;
    let round = rounds::get(&mut db, number).await?.ok_or_else(|| Error::no_round(number))?;
    let planned = coordinator.planned(&mut db, number).await?;
    Ok(RoundProgress::of(&mut db, round, &planned).await?)
}

/// Ends the round early, unless it has ended.
pub async fn cancel(pool: &PgPool, round: RoundNumber) -> Result<Report> {
    engine::cancel(pool, round).await?;
    report(pool, round).await
}

/// Drops the request to bisect the round's regressions, and cancels the probe that is running.
pub async fn stop_bisecting(pool: &PgPool, round: RoundNumber) -> Result<Report> {
    let mut tx = store::begin(pool).await?;
    bisections::close_request(&mut tx, round).await?;
    for probe in bisections::open_probes(&mut tx, round).await? {
        engine::cancel_in(&mut tx, probe).await?;
    }
    tx.commit().await?;
    report(pool, round).await
}

pub async fn latest(pool: &PgPool) -> Result<RoundNumber> {
    let newest = rounds::newest(&mut *pool.acquire().await?, 1).await?.pop();
    let remedy = "run one with `muster round`, or name an imported one as CAMPAIGN/N";
    newest.map(|round| round.number).ok_or_else(|| Error::missing("there is no round yet", remedy))
}

/// The latest whole round of the commit that `name` means. A tested one's hash needs no repository,
/// which may have lost it by now, so `project` is opened only if need be.
pub async fn latest_of_commit(
    pool: &PgPool,
    name: &str,
    project: impl Future<Output = Result<ProjectSnapshot>>,
) -> Result<RoundNumber> {
    let mut tested = Vec::new();
    if name.chars().all(|c| c.is_ascii_hexdigit()) {
        tested = rounds::commits_starting_with(&mut *pool.acquire().await?, name).await?;
    }
    let commit = match &tested[..] {
        [commit] if commit.is_named_in(name) => commit.clone(),
        _ => project.await?.commit(Some(name))?,
    };
    rounds::latest_whole(&mut *pool.acquire().await?, &commit).await?.ok_or_else(|| {
        let commit = commit.short();
        let remedy = format!("run one with `muster round --commit {commit}`");
        Error::missing(format!("{commit} has no whole round"), remedy)
    })
}

pub async fn imported(
    pool: &PgPool,
    config: Option<&Config>,
    campaign: &str,
    round: &str,
) -> Result<Report> {
    let mut db = pool.acquire().await?;
    // Postgres refuses even to look for a name with a NUL.
    if !campaign.contains('\0')
        && !round.contains('\0')
        && let Some(report) = Report::imported(&mut db, config, campaign, round).await?
    {
        return Ok(report);
    }
    let remedy = match &imported_files::campaigns(&mut db).await?[..] {
        [] => "nothing has been ingested yet".to_owned(),
        campaigns => format!("check its number, and its campaign among {}", prose::list(campaigns)),
    };
    Err(Error::missing(format!("there is no round {campaign}/{round}"), remedy))
}

/// Starts the scenario's baseline anew.
pub async fn accept(pool: &PgPool, scenario: &str) -> Result<()> {
    if histories::accept(pool, scenario).await? {
        return Ok(());
    }
    let message = format!("`{scenario}` has no history on the branch");
    Err(Error::missing(message, "check its name in `muster report`"))
}

/// Takes the measure's latest level as its baseline, in one scenario or in all.
pub async fn accept_measure(pool: &PgPool, measure: &str, scenario: Option<&str>) -> Result<()> {
    if histories::accept_measure(pool, measure, scenario).await? {
        return Ok(());
    }
    let of = scenario.map(|scenario| format!(" of `{scenario}`")).unwrap_or_default();
    let message = format!("the measure `{measure}`{of} has no history on the branch");
    Err(Error::missing(message, "check its name in `muster report --json`"))
}
