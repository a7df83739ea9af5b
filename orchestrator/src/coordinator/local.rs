//! The runners of `local` hosts: the same code and protocol as any other, inside this process.

use std::{path::Path, pin::pin, time::Duration};

use muster_protocol::Digest;
use sqlx::{Connection, PgConnection, PgPool};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{store::hosts, token};

const LOCK_RETRY: Duration = Duration::from_millis(250);
const LOCK_CHECK: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("the runner of the local host {host} cannot work: {source}")]
pub struct LocalHostError {
    host: String,
    source: muster_runner::Error,
}

pub struct LocalHost {
    name: String,
    token: String,
}

impl LocalHost {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), token: token::generate() }
    }

    pub(super) fn admission(&self) -> (Digest, String) {
        (Digest::of(&self.token), self.name.clone())
    }

    /// Runs the host's runner until `shutdown`, whenever no other process is running it.
    pub async fn run(
        &self,
        pool: &PgPool,
        url: &str,
        state: &Path,
        shutdown: &CancellationToken,
    ) -> Result<(), LocalHostError> {
        while let Some(mut lock) = shutdown.run_until_cancelled(self.wait_for_lock(pool)).await {
            let stop = shutdown.child_token();
            let options = muster_runner::Options {
                url: url.into(),
                token: self.token.clone(),
                state: state.into(),
            };
            let mut runner = pin!(muster_runner::run(options, stop.clone()));
            let ended = tokio::select! {
                ended = &mut runner => ended,
                () = self.hold(pool, &mut lock) => {
                    stop.cancel();
                    runner.await
                }
            };
            ended.map_err(|source| LocalHostError { host: self.name.clone(), source })?;
        }
        Ok(())
    }

    /// The lock belongs to the connection, and so ends with this process however that ends.
    async fn wait_for_lock(&self, pool: &PgPool) -> PgConnection {
        loop {
            if let Ok(mut db) = PgConnection::connect_with(&pool.connect_options()).await {
                while let Ok(locked) = hosts::try_lock_local(&mut db, &self.name).await {
                    if locked {
                        return db;
                    }
                    sleep(LOCK_RETRY).await;
                }
            }
            sleep(LOCK_RETRY).await;
        }
    }

    /// Takes the lock again after the database restarts. Returns if someone else was quicker.
    async fn hold(&self, pool: &PgPool, lock: &mut PgConnection) {
        loop {
            sleep(LOCK_CHECK).await;
            if lock.ping().await.is_ok() {
                continue;
            }
            let Ok(mut db) = PgConnection::connect_with(&pool.connect_options()).await else {
                continue;
            };
            match hosts::try_lock_local(&mut db, &self.name).await {
                Ok(true) => *lock = db,
                Ok(false) => return,
                Err(_) => {}
            }
        }
    }
}
