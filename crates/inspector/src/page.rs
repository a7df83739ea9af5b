//! A loaded page, to be driven a step at a time.

mod blind_spots;
mod document;
mod follow;
mod probe;
mod take;

use std::{fmt, sync::Arc, time::Duration};

use muster_protocol::browser::{Step, Viewport};
use serde::Deserialize;
use serde_json::json;
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    time::sleep,
};

pub use self::follow::{Inspection, Moment, Screenshot};
use crate::{
    Controls, Diagnostics, Dialog, Error, Fault, Interruption, PageErrors, Requests, Site,
    StepReceipt,
    devtools::{self, DevTools, page::navigate},
    site::Origin,
    tab::Tab,
    watch::Notes,
};

/// How long a page may take to load, over any one step, or to be photographed. Only a page that
/// hangs comes near it, so it leaves room for a very busy machine.
pub(crate) const PAGE_TIMEOUT: Duration = Duration::from_secs(30);

/// Its requests are served and its dialogs answered until it is dropped, also while it is idle.
///
/// After its first [`Fault`], every method that needs the page returns that fault.
pub struct Page {
    tab: Tab,
    origin: Arc<Origin>,
    notes: watch::Sender<Notes>,
    viewport: Viewport,
    arrival: Option<Arrival>,
    steps_taken: usize,
    _place: OwnedSemaphorePermit,
}

/// The page as it was before its first step.
#[derive(Deserialize)]
struct Arrival {
    diagnostics: Diagnostics,
    controls: Controls,
}

impl Page {
    pub(crate) async fn load(
        devtools: Arc<DevTools>,
        place: OwnedSemaphorePermit,
        site: Site<'_>,
        viewport: Viewport,
    ) -> Result<Self, Error> {
        let origin = Arc::new(site.origin());
        let valid = viewport.validate().map_err(Fault::InvalidPlan).and_then(|()| site.check());
        let tab = Tab::open(devtools, origin.server().filter(|_| valid.is_ok())).await?;
        let notes = crate::watch::start(&tab, &origin)?;
        let mut page =
            Self { tab, origin, notes, viewport, arrival: None, steps_taken: 0, _place: place };

        let arrived = match valid {
            Ok(()) => page.arrive(site.setup_steps()).await,
            Err(fault) => Err(fault.into()),
        };
        match arrived {
            Ok(arrival) => page.arrival = Some(arrival),
            Err(Interruption::Page(fault)) => page.notes.send_modify(|notes| notes.fail(fault)),
            Err(Interruption::Browser(error)) => return Err(error),
        }
        Ok(page)
    }

    /// A step that fails leaves the page fit for more. So does one that is not valid, which is
    /// [`Fault::InvalidPlan`]. Receipts are numbered in the order taken.
    pub async fn take(&mut self, step: &Step) -> Result<StepReceipt, Interruption> {
        step.validate().map_err(Fault::InvalidPlan)?;
        let receipt = self.attempt(self.steps_taken, step, None).await?;
        self.steps_taken += 1;
        Ok(receipt)
    }

    /// A PNG of the viewport with any secrets masked, unless the browser can give none.
    pub async fn screenshot(&mut self) -> Result<Option<Vec<u8>>, Interruption> {
        self.guard(Fault::Hung { step: None }, self.photograph()).await
    }

    /// For each element that has the attribute: its value, and the name that a locator would match.
    pub async fn names_by_attribute(
        &mut self,
        attribute: &str,
    ) -> Result<Vec<(String, String)>, Interruption> {
        self.evaluate("", &format!("namesByAttribute({})", json!(attribute))).await
    }

    /// Why the page is of no more use: it never loaded, its set-up failed, it hung, and so on.
    pub fn fault(&self) -> Option<Fault> {
        self.notes.borrow().fault.clone()
    }

    pub fn viewport(&self) -> Viewport {
        self.viewport
    }

    pub fn page_errors(&self) -> Option<PageErrors> {
        self.notes.borrow().errors.clone()
    }

    pub fn requests(&self) -> Requests {
        self.notes.borrow().requests.clone()
    }

    /// Forgets that the page tried to leave, as a person goes back. Gives what was forgotten.
    pub fn come_back(&self) -> Option<String> {
        let departure = self.requests().departure();
        self.notes.send_modify(|notes| notes.requests.left_for = None);
        departure
    }

    pub fn dialogs(&self) -> Vec<Dialog> {
        self.notes.borrow().dialogs.seen.clone()
    }

    async fn arrive(&self, setup: &[Step]) -> Result<Arrival, Interruption> {
        self.tab.prepare(self.viewport).await?;
        let entry = self.origin.entry();
        let silent = format!("it did not answer within {} seconds", PAGE_TIMEOUT.as_secs());
        self.guard(self.origin.unreachable(&entry, &silent), self.navigate(&entry)).await?;

        let mut arrival: Arrival = self.guard(Fault::NeverLoaded, self.read("arrive()")).await?;
        for (index, step) in setup.iter().enumerate() {
            if let Some(failure) = self.attempt(index, step, None).await?.failure() {
                return Err(Fault::Setup(self.origin.secrets.redact(&failure).into()).into());
            }
        }
        if !setup.is_empty() {
            self.notes.send_modify(|notes| notes.dialogs.end_setup());
            arrival = self.guard(Fault::NeverLoaded, self.read("arrive()")).await?;
        }

        for control in &mut arrival.controls.items {
            for text in [&mut control.name].into_iter().chain(&mut control.text) {
                *text = self.origin.quote(text);
            }
        }
        Ok(arrival)
    }

    async fn navigate(&self, entry: &str) -> Result<(), Interruption> {
        let navigated = self.tab.session.ask(navigate(entry)).await?;
        let Some(error) = navigated.error_text else { return Ok(()) };
        let notes = self.notes.borrow();
        let cause = match notes.requests.blocked_requests.first() {
            _ if navigated.is_download => "it is a download, not a page".to_owned(),
            Some(elsewhere) => format!("it redirects to another origin, {elsewhere}"),
            None => notes.load_error.clone().unwrap_or(error),
        };
        Err(self.origin.unreachable(entry, &cause).into())
    }

    /// Starts again in the new document, once that has loaded, if a navigation spoils the picture.
    async fn photograph(&self) -> Result<Option<Vec<u8>>, Interruption> {
        loop {
            let document = self.notes.borrow().documents;
            let png = self.in_this_document(self.capture_masked()).await?.flatten();
            let stays =
                |notes: &Notes| notes.documents == document && !notes.traffic.is_navigating();
            if png.is_some() || stays(&self.notes.borrow()) {
                return Ok(png);
            }
            self.read::<()>("loaded()").await?;
        }
    }

    async fn capture_masked(&self) -> Result<Option<Vec<u8>>, Interruption> {
        let secrets = self.origin.secrets.texts();
        if secrets.is_empty() {
            return Ok(self.tab.screenshot().await?);
        }
        self.call::<()>(&format!("mask({})", json!(secrets))).await?;
        let png = self.tab.screenshot().await?;
        // A document that arrived in between was never masked.
        let was_masked: bool = self.call("unmask()").await?;
        Ok(png.filter(|_| was_masked))
    }

    /// Ends the work when the page or the browser fails, or with `late` when it takes too long.
    async fn guard<T>(
        &self,
        late: Fault,
        work: impl Future<Output = Result<T, Interruption>>,
    ) -> Result<T, Interruption> {
        let ended = tokio::select! {
            // A crash also fails the command in flight, and it is the crash that explains it.
            biased;
            interruption = self.interruption() => Err(interruption),
            ended = work => ended,
            () = sleep(PAGE_TIMEOUT) => Err(late.into()),
        };
        if let Err(Interruption::Page(fault)) = &ended {
            // The page is to blame only if the browser around it still works.
            self.tab.check_browser().await?;
            self.notes.send_modify(|notes| notes.fail(fault.clone()));
        }
        ended
    }

    async fn interruption(&self) -> Interruption {
        self.wait_for(|notes| notes.fault.is_some() || notes.disconnected).await;
        self.fault().map_or_else(|| devtools::Error::Disconnected.into(), Interruption::Page)
    }

    async fn wait_for(&self, condition: impl FnMut(&Notes) -> bool) {
        // The page holds a sender itself, so the channel cannot close.
        self.notes.subscribe().wait_for(condition).await.ok();
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("fault", &self.fault()).finish_non_exhaustive()
    }
}
