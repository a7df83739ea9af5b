//! Finds a command's config, state folder and database.

use std::{
    env,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{self, Path, PathBuf},
};

use sqlx::PgPool;

use super::Global;
use crate::{
    cluster::Cluster,
    config::{Config, Mistake},
    error::{Error, Result},
    store::{Database, URL_VARIABLE},
};

impl Global {
    pub(super) fn config(&self) -> Result<Config> {
        let path = match &self.config {
            Some(path) => path::absolute(path).map_err(Error::io("find the config"))?,
            None => {
                Config::find(&env::current_dir().map_err(Error::io("find the current folder"))?)?
            }
        };
        Ok(Config::load(&path)?)
    }

    pub(super) fn config_and_state(&self) -> Result<(Config, PathBuf)> {
        let config = self.config()?;
        let state = self.state(&config.project.name)?;
        Ok((config, state))
    }

    /// For commands that are of use before there is a config.
    pub(super) fn config_if_any(&self) -> Result<Option<Config>> {
        let is_there = self.config.is_some()
            || env::current_dir().is_ok_and(|here| Config::find(&here).is_ok());
        is_there.then(|| self.config()).transpose()
    }

    /// The project's state folder, which this creates.
    pub(super) fn state(&self, project: &str) -> Result<PathBuf> {
        let folder = self.state.clone().map_or_else(|| default_state(project), Ok)?;
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        created.and_then(|()| folder.canonicalize()).map_err(|error| {
            let message = format!("cannot use {} as the state folder: {error}", folder.display());
            Mistake::new(message, "choose another with --state").into()
        })
    }

    /// For commands that only read or amend what is stored, and so work even with no config if
    /// they are told where that is.
    pub(super) async fn with_stored<T>(
        &self,
        work: impl AsyncFnOnce(&PgPool) -> Result<T>,
    ) -> Result<T> {
        if let Some(url) = database_url() {
            return with_open(Database::at_url(&url).await?, work).await;
        }
        let state = match &self.state {
            Some(folder) => folder.clone(),
            None => default_state(project_of(self.config_if_any()?.as_ref()))?,
        };
        let used = state.canonicalize().ok().filter(|state| Cluster::exists_in(state));
        let unused = || {
            let message = format!("nothing is stored in {} yet", state.display());
            Mistake::new(
                message,
                "run `muster round` or `muster ingest`, or check --config and --state",
            )
        };
        with_open(Database::private(&used.ok_or_else(unused)?).await?, work).await
    }
}

/// The name under which state is kept.
pub(super) fn project_of(config: Option<&Config>) -> &str {
    config.map_or("default", |config| &config.project.name)
}

/// Opens the database for as long as `work` takes.
pub(super) async fn with_database<T>(
    state: &Path,
    work: impl AsyncFnOnce(&PgPool) -> Result<T>,
) -> Result<T> {
    let database = match database_url() {
        Some(url) => Database::at_url(&url).await?,
        None => Database::private(state).await?,
    };
    with_open(database, work).await
}

async fn with_open<T>(
    database: Database,
    work: impl AsyncFnOnce(&PgPool) -> Result<T>,
) -> Result<T> {
    let result = tokio::select! {
        result = Box::pin(work(database.pool())) => result,
        never = database.keep_alive() => match never {},
    };
    database.close().await;
    result
}

pub(super) fn database_url() -> Option<String> {
    env::var_os(URL_VARIABLE)
        .filter(|url| !url.is_empty())
        .map(|url| url.to_string_lossy().into_owned())
}

fn default_state(project: &str) -> Result<PathBuf, Mistake> {
    let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = chosen.or_else(|| Some(env::home_dir()?.join(".local/state"))).ok_or_else(|| {
        Mistake::new("there is no home folder to keep the state in", "name a folder with --state")
    })?;
    Ok(home.join("muster").join(project))
}
