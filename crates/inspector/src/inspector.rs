//! Keeps browsers warm, and shares them between checks.

use std::{path::PathBuf, sync::Arc};

use muster_protocol::browser::{Length, Plan, Viewport};
use tokio::sync::{Mutex, Semaphore};

use crate::{
    Error, Fault, Inspection, Page, Site,
    chromium::{Chromium, Reach},
    devtools::DevTools,
    find_chromium,
};

pub struct Inspector {
    program: Option<PathBuf>,
    for_snapshots: Mutex<Option<Chromium>>,
    for_urls: Mutex<Option<Chromium>>,
    /// Closed when the inspector is.
    checks: Arc<Semaphore>,
    /// Apart from the checks, which would otherwise wait on pages that are held for minutes.
    held_pages: Arc<Semaphore>,
}

impl Inspector {
    /// Further checks wait, and their time limits start when they do.
    pub const MAX_CONCURRENT_CHECKS: usize = 4;
    /// Further calls of [`Self::open`] wait until a page is dropped.
    pub const MAX_OPEN_PAGES: usize = 4;

    /// Chromium is found and launched on first use.
    pub fn new() -> Self {
        Self {
            program: None,
            for_snapshots: Mutex::default(),
            for_urls: Mutex::default(),
            checks: Arc::new(Semaphore::new(Self::MAX_CONCURRENT_CHECKS)),
            held_pages: Arc::new(Semaphore::new(Self::MAX_OPEN_PAGES)),
        }
    }

    /// Uses the Chromium at this absolute path, instead of looking for one.
    pub fn with_program(program: PathBuf) -> Self {
        Self { program: Some(program), ..Self::new() }
    }

    /// Launches Chromium now, so that a missing or broken one is known before it is needed.
    pub async fn warm(&self) -> Result<(), Error> {
        self.connect(Reach::Nothing).await.map(drop)
    }

    /// Takes plans up to [`Length::Long`]. If the browser fails under it, the check is made once
    /// more in a new one.
    pub async fn inspect(&self, site: Site<'_>, plan: &Plan) -> Result<Inspection, Error> {
        let valid = plan.validate(Length::Long).map_err(Fault::InvalidPlan);
        if let Err(fault) = valid.and_then(|()| site.check()) {
            return Ok(Inspection::refused(site, plan, &fault));
        }
        self.twice(|| async { self.visit(site, plan.viewport).await?.follow(plan).await }).await
    }

    /// The site in a fresh context, loaded and set up, for as long as the page is kept.
    ///
    /// A page that failed to load is returned all the same: see [`Page::fault`].
    pub async fn open(&self, site: Site<'_>, viewport: Viewport) -> Result<Page, Error> {
        self.twice(|| self.load(&self.held_pages, site, viewport)).await
    }

    /// Ends Chromium and removes its profile. Running and later checks get [`Error::Closed`].
    pub async fn close(&self) {
        self.checks.close();
        self.held_pages.close();
        for browser in [&self.for_snapshots, &self.for_urls] {
            if let Some(chromium) = browser.lock().await.take() {
                chromium.shut_down().await;
            }
        }
    }

    /// As [`Self::open`], for work that waits on nothing but the page, and tried only once. It
    /// counts as a check, so drop the page before starting another.
    pub(crate) async fn visit(&self, site: Site<'_>, viewport: Viewport) -> Result<Page, Error> {
        self.load(&self.checks, site, viewport).await
    }

    /// Does the work again if the browser failed under it.
    pub(crate) async fn twice<T, F>(&self, work: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let result = match work().await {
            Err(Error::Browser(reason)) => {
                tracing::debug!(reason, "trying again after the browser failed");
                work().await
            }
            result => result,
        };
        result.map_err(|error| if self.checks.is_closed() { Error::Closed } else { error })
    }

    async fn load(
        &self,
        places: &Arc<Semaphore>,
        site: Site<'_>,
        viewport: Viewport,
    ) -> Result<Page, Error> {
        let place = Arc::clone(places).acquire_owned().await.map_err(|_| Error::Closed)?;
        let reach = if site.as_snapshot().is_some() { Reach::Nothing } else { Reach::OneServer };
        Page::load(self.connect(reach).await?, place, site, viewport).await
    }

    async fn connect(&self, reach: Reach) -> Result<Arc<DevTools>, Error> {
        let mut browser = match reach {
            Reach::Nothing => self.for_snapshots.lock().await,
            Reach::OneServer => self.for_urls.lock().await,
        };
        if self.checks.is_closed() {
            return Err(Error::Closed);
        }
        if let Some(dead) = browser.take_if(|chromium| !chromium.devtools().is_connected()) {
            dead.shut_down().await;
        }
        let chromium = match browser.take() {
            Some(running) => running,
            None => {
                let program = self.program.clone().map_or_else(find_chromium, Ok)?;
                Chromium::launch(&program, reach).await?
            }
        };
        Ok(Arc::clone(browser.insert(chromium).devtools()))
    }
}

impl Default for Inspector {
    fn default() -> Self {
        Self::new()
    }
}
