//! The runners of `local` hosts: the same code and protocol as any other, inside this process.

use std::{mem, path::Path, pin::pin, time::Duration};

use muster_protocol::Digest;
use sqlx::{Connection, PgConnection};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Coordinator;
use crate::{
    model::token,
    store::{self, Db, hosts, jobs},
};

const RECHECK: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
#[error("the runner of the local host {host} cannot work: {source}")]
pub struct LocalHostError {
    host: String,
    source: muster_runner::Error,
}

struct LocalHost<'a> {
    name: &'a str,
    token: String,
    is_permanent: &'a dyn Fn() -> bool,
}

impl Coordinator {
    /// Runs a local host's runner until `shutdown`, whenever no other process is running it. Unless
    /// it `is_permanent`, that is only while there is work that this coordinator would give it.
    pub async fn run_local_host(
        &self,
        name: &str,
        is_permanent: &dyn Fn() -> bool,
        url: &str,
        state: &Path,
        shutdown: &CancellationToken,
    ) -> Result<(), LocalHostError> {
        let host = LocalHost { name, token: token::generate(), is_permanent };
        self.local_tokens().insert(Digest::of(&host.token), name.into());
        host.run(self, url, state, shutdown).await
    }
}

impl LocalHost<'_> {
    async fn run(
        &self,
        coordinator: &Coordinator,
        url: &str,
        state: &Path,
        shutdown: &CancellationToken,
    ) -> Result<(), LocalHostError> {
        while let Some(mut lock) =
            shutdown.run_until_cancelled(self.wait_for_turn(coordinator)).await
        {
            let stop = shutdown.child_token();
            let options = muster_runner::Options {
                url: url.into(),
                token: self.token.clone(),
                ca_file: None,
                state: state.into(),
            };
            let mut runner = pin!(muster_runner::run(options, stop.clone()));
            let ended = tokio::select! {
                ended = &mut runner => ended,
                () = self.hold(coordinator, &mut lock) => {
                    stop.cancel();
                    runner.await
                }
            };
            ended.map_err(|source| LocalHostError { host: self.name.into(), source })?;
        }
        Ok(())
    }

    /// The lock belongs to the connection, and so ends with this process however that ends.
    async fn wait_for_turn(&self, coordinator: &Coordinator) -> PgConnection {
        let mut has_told = false;
        loop {
            if let Ok(mut db) = connect(coordinator).await {
                while let Ok(turn) = self.try_turn(coordinator, &mut db).await {
                    match turn {
                        Turn::Ours => return db,
                        Turn::Taken if !mem::replace(&mut has_told, true) => tracing::warn!(
                            "`muster serve` or another round runs the host {}, with its own environment",
                            self.name,
                        ),
                        Turn::Taken | Turn::Unwanted => {}
                    }
                    sleep(RECHECK).await;
                }
            }
            sleep(RECHECK).await;
        }
    }

    /// Returns when the turn is over. It outlasts a restart of the database, unless someone else
    /// is quicker to the lock.
    async fn hold(&self, coordinator: &Coordinator, lock: &mut PgConnection) {
        loop {
            sleep(RECHECK).await;
            match self.try_turn(coordinator, lock).await {
                Ok(Turn::Ours) => {}
                Ok(Turn::Taken | Turn::Unwanted) => return,
                Err(_) => {
                    if let Ok(db) = connect(coordinator).await {
                        *lock = db;
                    }
                }
            }
        }
    }

    async fn try_turn(&self, coordinator: &Coordinator, db: &mut Db) -> store::Result<Turn> {
        let horizon = coordinator.last_round();
        if !(self.is_permanent)() && !jobs::is_wanted(db, self.name, horizon).await? {
            return Ok(Turn::Unwanted);
        }
        Ok(if hosts::try_lock_local(db, self.name).await? { Turn::Ours } else { Turn::Taken })
    }
}

enum Turn {
    Ours,
    Taken,
    Unwanted,
}

async fn connect(coordinator: &Coordinator) -> store::Result<PgConnection> {
    PgConnection::connect_with(&coordinator.pool.connect_options()).await
}
