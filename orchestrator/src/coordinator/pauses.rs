//! Takes a host out of service, and puts it back.

use sqlx::PgPool;

use super::endings::take_back;
use crate::{
    config::runner_of,
    store::{
        self, hosts, jobs, rounds,
        wakes::{self, Wake},
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    /// Its jobs are ended, and start again when it resumes.
    Now,
    /// It finishes the jobs that it has.
    Drained,
}

pub async fn pause(pool: &PgPool, host: &str, pause: Pause) -> store::Result<()> {
    // This waits for a claim in progress, so the list that follows is complete.
    hosts::set_paused(&mut *pool.acquire().await?, host, true).await?;
    if pause == Pause::Drained {
        return Ok(());
    }
    let under_way = jobs::under_way(&mut *pool.acquire().await?).await?;
    for one in under_way.iter().filter(|one| runner_of(&one.host) == host) {
        let mut tx = pool.begin().await?;
        rounds::lock_open(&mut tx, one.round).await?;
        if let Some(job) = jobs::lock(&mut tx, one.job).await?.filter(|job| job.leased) {
            take_back(&mut tx, &job).await?;
        }
        tx.commit().await?;
    }
    Ok(())
}

pub async fn resume(pool: &PgPool, host: &str) -> store::Result<()> {
    let mut db = pool.acquire().await?;
    hosts::set_paused(&mut db, host, false).await?;
    wakes::send(&mut db, &Wake::Host(host.into())).await
}
