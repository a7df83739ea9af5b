//! Takes a host out of service, and puts it back.

use muster_protocol::words;
use sqlx::PgPool;

use super::endings::take_back;
use crate::{
    model::config::runner_of,
    store::{
        self, hosts, jobs, rounds,
        wakes::{self, Wake},
    },
};

words! {
    Command {
        /// Its jobs are ended, and start again when it resumes.
        Pause = "pause",
        /// It finishes the jobs that it has.
        Drain = "drain",
        Resume = "resume",
    }
}

pub async fn command(pool: &PgPool, host: &str, command: Command) -> store::Result<()> {
    // This waits for a claim in progress, so no job can slip past what follows.
    hosts::set_paused(&mut *pool.acquire().await?, host, command != Command::Resume).await?;
    match command {
        Command::Pause => take_jobs_back(pool, host).await,
        Command::Drain => Ok(()),
        Command::Resume => wakes::send(&mut *pool.acquire().await?, &Wake::Host(host.into())).await,
    }
}

async fn take_jobs_back(pool: &PgPool, host: &str) -> store::Result<()> {
    let under_way = jobs::under_way(&mut *pool.acquire().await?).await?;
    for one in under_way.iter().filter(|one| runner_of(&one.host) == host) {
        let mut tx = store::begin(pool).await?;
        rounds::lock_open(&mut tx, one.round).await?;
        if let Some(job) = jobs::lock(&mut tx, one.job).await?.filter(|job| job.leased) {
            take_back(&mut tx, &job).await?;
        }
        tx.commit().await?;
    }
    Ok(())
}
