//! Opens the database, the user's or the private one, and brings its schema up to date.

use std::{path::Path, time::Duration};

use sqlx::{
    Connection, PgConnection, PgPool,
    migrate::{MigrateError, Migrator},
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::sync::Mutex;

use super::cluster::{self, Cluster};

pub const URL_VARIABLE: &str = "MUSTER_DATABASE_URL";

pub(super) static MIGRATOR: Migrator = sqlx::migrate!("../migrations");

const CONNECT_LIMIT: Duration = Duration::from_secs(15);
const TRUSTED_IDLENESS: Duration = Duration::from_millis(50);
const WATCH_PERIOD: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "{URL_VARIABLE} is not a Postgres URL\nwrite it as postgres://user:password@host/database, \
         or unset it to use a private cluster"
    )]
    Url,
    #[error(
        "cannot connect to the database: {0}\ncheck that Postgres is running and that \
         {URL_VARIABLE} is right, or unset it to use a private cluster"
    )]
    Connect(String),
    #[error("the database was written by a newer Muster\nupgrade this one")]
    Newer,
    #[error(
        "cannot set up the database: {0}\nMuster needs a database of its own, in which it may create tables"
    )]
    Migrate(MigrateError),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
}

pub struct Database {
    pool: PgPool,
    /// Until it is closed.
    cluster: Mutex<Option<Cluster>>,
}

impl Database {
    pub async fn at_url(url: &str, connections: u32) -> Result<Self, OpenError> {
        let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
        let options = url.parse().ok().filter(|_| is_postgres).ok_or(OpenError::Url)?;
        Self::open(options, None, connections).await
    }

    pub async fn private(state: &Path, connections: u32) -> Result<Self, OpenError> {
        let cluster = Cluster::join(state).await?;
        Self::open(cluster.connect_options(), Some(cluster), connections).await
    }

    async fn open(
        options: PgConnectOptions,
        cluster: Option<Cluster>,
        connections: u32,
    ) -> Result<Self, OpenError> {
        // Not through the pool, which would retry and then report only that time ran out.
        let mut first = tokio::time::timeout(CONNECT_LIMIT, PgConnection::connect_with(&options))
            .await
            .map_err(|_| OpenError::Connect("it does not answer".into()))?
            .map_err(|error| OpenError::Connect(error.to_string()))?;
        MIGRATOR.run(&mut first).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => OpenError::Newer,
            other => OpenError::Migrate(other),
        })?;
        first.close().await.ok();

        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(CONNECT_LIMIT)
            .test_before_acquire(false)
            .before_acquire(|db, idle| {
                // The pool tested it when it came back.
                let is_fresh = idle.idle_for < TRUSTED_IDLENESS;
                Box::pin(async move { Ok(is_fresh || db.ping().await.is_ok()) })
            })
            .connect_lazy_with(options);
        Ok(Self { pool, cluster: Mutex::new(cluster) })
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    /// Restarts the private server whenever it dies, for as long as this is polled.
    pub async fn keep_alive(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(WATCH_PERIOD).await;
            if let Some(cluster) = &*self.cluster.lock().await
                && let Err(error) = cluster.revive().await
            {
                tracing::error!("{error}");
            }
        }
    }

    pub async fn close(&self) {
        // A connection that some task never hands back must not keep the command from ending.
        tokio::time::timeout(WATCH_PERIOD, self.pool.close()).await.ok();
        if let Some(cluster) = self.cluster.lock().await.take() {
            cluster.leave().await;
        }
    }
}
