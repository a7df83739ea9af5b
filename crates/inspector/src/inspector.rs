//! Keeps one browser warm, and shares it between checks.

use std::{path::PathBuf, sync::Arc};

use muster_protocol::{Snapshot, browser::Plan};
use tokio::sync::{Mutex, Semaphore};

use crate::{
    Error, Inspection, Receipt, check, chromium::Chromium, devtools::DevTools, find_chromium,
    receipt::Fault, site::Site,
};

#[derive(Debug)]
pub struct Inspector {
    program: Option<PathBuf>,
    browser: Mutex<Option<Chromium>>,
    /// Closed when the inspector is.
    tabs: Semaphore,
}

impl Inspector {
    /// Further checks wait, and their time limits start when they do.
    pub const MAX_CONCURRENT_CHECKS: usize = 4;

    /// Chromium is found and launched on first use.
    pub fn new() -> Self {
        Self {
            program: None,
            browser: Mutex::default(),
            tabs: Semaphore::new(Self::MAX_CONCURRENT_CHECKS),
        }
    }

    /// Uses the Chromium at this absolute path, instead of looking for one.
    pub fn with_program(program: PathBuf) -> Self {
        Self { program: Some(program), ..Self::new() }
    }

    /// Launches Chromium now, so that a missing or broken one is known before it is needed.
    pub async fn warm(&self) -> Result<(), Error> {
        self.connect().await.map(drop)
    }

    /// If the browser fails under it, the check is made once more in a new one.
    pub async fn inspect(&self, snapshot: &Snapshot, plan: &Plan) -> Result<Inspection, Error> {
        let site = Site::new(snapshot);
        if let Err(reason) = plan.validate() {
            let mut receipt = Receipt::new(&site, plan);
            receipt.conclude(Some(Fault::InvalidPlan(reason)));
            return Ok(Inspection { receipt, screenshot: None });
        }

        let _tab = self.tabs.acquire().await.map_err(|_| Error::Closed)?;
        match self.attempt(&site, plan).await {
            Err(Error::Browser(reason)) => {
                tracing::debug!(reason, "checking again in a new browser");
                self.attempt(&site, plan).await
            }
            result => result,
        }
    }

    /// Ends Chromium and removes its profile. Running and later checks get [`Error::Closed`].
    pub async fn close(&self) {
        self.tabs.close();
        if let Some(chromium) = self.browser.lock().await.take() {
            chromium.shut_down().await;
        }
    }

    async fn attempt(&self, site: &Site<'_>, plan: &Plan) -> Result<Inspection, Error> {
        let devtools = self.connect().await?;
        check::run(&devtools, site, plan).await.map_err(|error| {
            devtools.disconnect();
            if self.tabs.is_closed() { Error::Closed } else { Error::Browser(error.to_string()) }
        })
    }

    async fn connect(&self) -> Result<Arc<DevTools>, Error> {
        let mut browser = self.browser.lock().await;
        if self.tabs.is_closed() {
            return Err(Error::Closed);
        }
        if let Some(dead) = browser.take_if(|chromium| !chromium.devtools().is_connected()) {
            dead.shut_down().await;
        }
        let chromium = match browser.take() {
            Some(running) => running,
            None => Chromium::launch(&self.program.clone().map_or_else(find_chromium, Ok)?).await?,
        };
        Ok(Arc::clone(browser.insert(chromium).devtools()))
    }
}

impl Default for Inspector {
    fn default() -> Self {
        Self::new()
    }
}
