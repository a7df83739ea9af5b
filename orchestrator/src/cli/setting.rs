//! Finds a command's config and state folder.

use std::{
    env,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{self, PathBuf},
    sync::Arc,
};

use super::Global;
use crate::{
    model::config::{Config, Mistake},
    ops::{Error, Project, Result},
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

    pub(super) fn project(&self) -> Result<Arc<Project>> {
        let config = self.config()?;
        let state = self.state(&config.project.name)?;
        Ok(Project::new(config, state))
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

    /// Where the state folder would be, whether or not there is one, or a config.
    pub(super) fn stored_state(&self) -> Result<PathBuf> {
        match &self.state {
            Some(folder) => Ok(folder.clone()),
            None => Ok(default_state(&self.project_name()?)?),
        }
    }

    /// The name under which state is kept, even with no config.
    pub(super) fn project_name(&self) -> Result<String> {
        Ok(self.config_if_any()?.map_or_else(|| "default".into(), |config| config.project.name))
    }
}

fn default_state(project: &str) -> Result<PathBuf, Mistake> {
    let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = chosen.or_else(|| Some(env::home_dir()?.join(".local/state"))).ok_or_else(|| {
        Mistake::new("there is no home folder to keep the state in", "name a folder with --state")
    })?;
    Ok(home.join("muster").join(project))
}
