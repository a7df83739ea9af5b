//! The project that operations work on: its config, which may change, and its state folder.

use std::{
    collections::BTreeMap, fs, os::unix::fs::MetadataExt, path::PathBuf, sync::Arc,
    time::SystemTime,
};

use tokio::sync::watch;

use super::{ProjectSnapshot, Result, tip::Lookout};
use crate::model::config::Config;

pub struct Project {
    /// The latest that was good.
    pub configs: watch::Sender<Arc<Config>>,
    /// The config's files as they were at the start.
    pub first_stamps: Stamps,
    pub state: PathBuf,
    pub(super) lookout: Lookout,
}

impl Project {
    pub fn new(config: Config, state: PathBuf) -> Arc<Self> {
        let first_stamps = stamps(&config);
        let configs = watch::Sender::new(Arc::new(config));
        Arc::new(Self { first_stamps, configs, state, lookout: Lookout::default() })
    }

    pub fn config(&self) -> Arc<Config> {
        self.configs.borrow().clone()
    }

    pub async fn snapshot(&self) -> Result<ProjectSnapshot> {
        ProjectSnapshot::open(self.config(), &self.state).await
    }
}

/// Each file's inode, length and time of change, if it is there.
pub type Stamps = BTreeMap<PathBuf, Option<(u64, u64, SystemTime)>>;

pub fn stamps(config: &Config) -> Stamps {
    let stamp = |path: PathBuf| {
        let file = fs::metadata(&path).ok();
        (path, file.and_then(|file| Some((file.ino(), file.len(), file.modified().ok()?))))
    };
    config.files().into_iter().map(stamp).collect()
}
