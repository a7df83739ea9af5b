//! The database and project of a command that runs on this machine: opened when first needed.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use sqlx::{PgPool, Postgres, pool::PoolConnection};
use tokio::sync::SetOnce;

use super::Global;
use crate::{
    model::config::Mistake,
    ops::{Project, Result},
    store::{Database, URL_VARIABLE, cluster::Cluster},
};

pub(super) struct Local<'a> {
    pub global: &'a Global,
    connections: u32,
    database: SetOnce<Database>,
    project: OnceLock<Arc<Project>>,
}

impl Local<'_> {
    /// If `work` opens the database, it stays open until that is done.
    pub async fn with<T>(
        global: &Global,
        is_server: bool,
        work: impl AsyncFnOnce(&Local) -> Result<T>,
    ) -> Result<T> {
        // Each connection is a process that plans every query anew, which a brief command feels.
        let connections = if is_server { 12 } else { 5 };
        let local =
            Local { global, connections, database: SetOnce::new(), project: OnceLock::new() };
        let result = tokio::select! {
            result = Box::pin(work(&local)) => result,
            never = async { local.database.wait().await.keep_alive().await } => match never {},
        };
        local.close_database().await;
        result
    }

    pub async fn close_database(&self) {
        if let Some(database) = self.database.get() {
            database.close().await;
        }
    }

    /// Read once, so that a command that polls outlasts an edit of the config.
    pub fn project(&self) -> Result<&Project> {
        match self.project.get() {
            Some(project) => Ok(project),
            None => self.global.project().map(|project| &**self.project.get_or_init(|| project)),
        }
    }

    /// The user's database, or else the private one in `state`, which this creates.
    pub async fn pool(&self, state: &Path) -> Result<&PgPool> {
        self.open(|| Ok(state.to_owned())).await
    }

    /// For commands that only read or amend what is stored, and so work even with no config if
    /// they are told where that is.
    pub async fn stored(&self) -> Result<&PgPool> {
        let used = || {
            let state = self.global.stored_state()?;
            state.canonicalize().ok().filter(|state| Cluster::exists_in(state)).ok_or_else(|| {
                let remedy = "run `muster round` or `muster ingest`, or check --config and --state";
                Mistake::new(format!("nothing is stored in {} yet", state.display()), remedy).into()
            })
        };
        self.open(used).await
    }

    /// A connection to what is [stored](Self::stored).
    pub async fn db(&self) -> Result<PoolConnection<Postgres>> {
        Ok(self.stored().await?.acquire().await?)
    }

    async fn open(&self, state: impl FnOnce() -> Result<PathBuf>) -> Result<&PgPool> {
        if !self.database.initialized() {
            let database = match database_url() {
                Some(url) => Database::at_url(&url, self.connections).await?,
                None => Database::private(&state()?, self.connections).await?,
            };
            self.database.set(database).ok();
        }
        Ok(self.database.wait().await.pool())
    }
}

pub(super) fn database_url() -> Option<String> {
    env::var_os(URL_VARIABLE)
        .filter(|url| !url.is_empty())
        .map(|url| url.to_string_lossy().into_owned())
}
