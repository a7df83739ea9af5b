//! Starts a round for each firing of a schedule, once among all servers.

use std::sync::Arc;

use chrono::TimeDelta;
use muster_protocol::{Trigger, Verdict};
use sqlx::PgPool;

use crate::{
    engine,
    model::{
        config::{Config, Schedule},
        plan::{Plan, Selection},
        round::NewRound,
    },
    ops::{Project, ProjectSnapshot, Result, start::Draft},
    store::{
        self, bisections,
        schedules::{self, Progress},
    },
};

/// After a firing that could not be given its round, as when the repository is out of reach.
const RETRY_PAUSE: TimeDelta = TimeDelta::seconds(30);

enum Firing {
    Round(Box<NewRound>),
    Skipped(String),
}

/// However many firings were missed, they make one.
pub(super) async fn fire_due(project: &Project, pool: &PgPool) -> Result<()> {
    let config = project.config();
    for schedule in &config.schedules {
        let (key, mut db) = (schedule.key(), pool.acquire().await?);
        let Some(progress) = schedules::progress(&mut db, &key).await? else {
            schedules::register(&mut db, &key).await?;
            continue;
        };
        drop(db);
        let is_due = schedule.next(progress.settled_until).is_some_and(|due| due <= progress.now);
        if !is_due || progress.tried_at.is_some_and(|tried| progress.now < tried + RETRY_PAUSE) {
            continue;
        }
        match prepare(project, &config, pool, schedule, &progress).await {
            Ok(firing) => settle(pool, schedule, &progress, firing).await?,
            Err(error) => {
                let trouble = error.brief();
                if progress.trouble.as_ref() != Some(&trouble) {
                    tracing::warn!("{schedule} is due, and will be tried again: {trouble}");
                }
                schedules::set_trouble(&mut *pool.acquire().await?, &key, &progress, &trouble)
                    .await?;
            }
        }
    }
    Ok(())
}

/// Once for each config, so that a schedule which is put back has missed nothing. Any more often,
/// and servers whose configs differ would keep each other's schedules from ever firing.
pub(super) async fn forget_removed(project: &Project, pool: &PgPool) -> Result<()> {
    let mut config = project.configs.subscribe();
    let keys: Vec<String> =
        config.borrow_and_update().schedules.iter().map(Schedule::key).collect();
    schedules::keep_only(&mut *pool.acquire().await?, &keys).await?;
    config.changed().await.ok();
    Ok(())
}

async fn prepare(
    project: &Project,
    config: &Arc<Config>,
    pool: &PgPool,
    schedule: &Schedule,
    Progress { last_round, .. }: &Progress,
) -> Result<Firing> {
    if let Some(last) = last_round.as_ref().filter(|last| last.is_open) {
        return Ok(Firing::Skipped(format!("its round {} is not over", last.number)));
    }
    let project = ProjectSnapshot::open(Arc::clone(config), &project.state).await?;
    let commit = project.tip()?;
    // A round that proved nothing has not tested its commit.
    if let Some(last) = last_round.as_ref().filter(|_| schedule.skip_unchanged)
        && last.commit == commit.as_str()
        && matches!(last.verdict, Some(Verdict::Qualified | Verdict::Failed))
    {
        return Ok(Firing::Skipped(format!("round {} has tested {}", last.number, commit.short())));
    }
    let plan =
        Plan::new(config, &Selection { suite: schedule.suite.clone(), ..Selection::default() })?;
    let draft = Draft::of_commit(project, plan, commit);
    Ok(Firing::Round(Box::new(draft.store(pool, Trigger::Schedule).await?)))
}

/// The firing is taken and its round queued in one transaction, so a crash loses or doubles neither.
async fn settle(pool: &PgPool, schedule: &Schedule, seen: &Progress, firing: Firing) -> Result<()> {
    let (key, mut tx) = (schedule.key(), store::begin(pool).await?);
    if !schedules::settle(&mut tx, &key, seen).await? {
        return Ok(());
    }
    let news = match firing {
        Firing::Skipped(reason) => format!("is skipped, since {reason}"),
        Firing::Round(round) => {
            let number = engine::submit_in(&mut tx, &round).await?;
            schedules::set_last_round(&mut tx, &key, number).await?;
            if schedule.bisect {
                bisections::request(&mut tx, number).await?;
            }
            format!("starts round {number} on {}", round.planned.commit.short())
        }
    };
    tx.commit().await?;
    tracing::info!("{schedule} {news}");
    Ok(())
}
