//! Attends to a page while it is checked: serves its files, blocks the rest, notes its errors.

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::{FailRequestParams, FulfillRequestParams, HeaderEntry},
    network::ErrorReason,
    page::HandleJavaScriptDialogParams,
};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{
    PageErrors, Receipt,
    devtools::Error,
    event::{Event, PausedRequest},
    explain::excerpt,
    receipt::Fault,
    site::Site,
    tab::Tab,
};

/// More loads than this in one check are a loop: the longest plan can cause only half as many.
pub(crate) const MAX_PAGE_LOADS: usize = 26;

/// Leaves out popups and downloads.
const SANDBOX: &str = "sandbox allow-scripts allow-same-origin allow-forms allow-modals";

const NETWORK_SCHEMES: [&str; 4] = ["http:", "https:", "ws:", "wss:"];

pub(crate) struct Watch<'a> {
    tab: &'a Tab<'a>,
    site: &'a Site<'a>,
    events: UnboundedReceiver<Event>,
    page_loads: usize,
    blocked: Vec<String>,
    errors: Option<PageErrors>,
}

impl<'a> Watch<'a> {
    pub fn new(tab: &'a Tab, site: &'a Site, events: UnboundedReceiver<Event>) -> Self {
        Self { tab, site, events, page_loads: 0, blocked: Vec::new(), errors: None }
    }

    /// Returns only when the page has made its check impossible.
    pub async fn run(&mut self) -> Result<Fault, Error> {
        loop {
            let event = self.events.recv().await.ok_or(Error::Disconnected)?;
            self.note(&event);
            let answered = match event {
                Event::Crashed => return Ok(Fault::Crashed),
                _ if self.page_loads > MAX_PAGE_LOADS => return Ok(Fault::ReloadLoop),
                Event::Paused(request) => self.answer(request).await,
                Event::Dialog => {
                    self.tab.ask(HandleJavaScriptDialogParams::new(false)).await.map(drop)
                }
                Event::Reached { .. } | Event::Popup { .. } | Event::Exception { .. } => Ok(()),
            };
            match answered {
                // The page may drop a request or a dialog before its answer arrives.
                Ok(()) | Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub fn report(mut self, receipt: &mut Receipt) {
        self.events.close();
        while let Ok(event) = self.events.try_recv() {
            self.note(&event);
        }
        receipt.blocked_requests = self.blocked;
        receipt.page_errors = self.errors;
    }

    fn note(&mut self, event: &Event) {
        match event {
            Event::Paused(paused) => {
                self.page_loads += usize::from(paused.navigates(&self.tab.frame));
                self.note_if_outside(&paused.request.url);
            }
            Event::Reached { url } => self.note_if_outside(url),
            Event::Popup { url } => self.note_blocked(url),
            Event::Exception { message } => self.errors.get_or_insert_default().add(message),
            Event::Dialog | Event::Crashed => {}
        }
    }

    fn note_if_outside(&mut self, url: &str) {
        if !self.site.owns(url) && NETWORK_SCHEMES.iter().any(|scheme| url.starts_with(scheme)) {
            self.note_blocked(url);
        }
    }

    fn note_blocked(&mut self, url: &str) {
        let url = excerpt(url);
        if self.blocked.len() < Receipt::MAX_BLOCKED_REQUESTS && !self.blocked.contains(&url) {
            self.blocked.push(url);
        }
    }

    async fn answer(&self, paused: PausedRequest) -> Result<(), Error> {
        let PausedRequest { request_id, request, .. } = paused;
        if !self.site.owns(&request.url) {
            // Any other reason would replace a page that navigates away with an error page.
            let refusal = FailRequestParams::new(request_id, ErrorReason::Aborted);
            return self.tab.ask(refusal).await.map(drop);
        }

        let (status, content_type, content) = match self.site.file(&request.url) {
            Some(file) => (200, file.content_type, file.content),
            None => (404, "text/plain".to_owned(), &b"The site has no such file."[..]),
        };
        let response = FulfillRequestParams {
            response_headers: Some(vec![
                HeaderEntry::new("Content-Type", content_type),
                HeaderEntry::new("Content-Security-Policy", SANDBOX),
            ]),
            body: Some(BASE64_STANDARD.encode(content).into()),
            ..FulfillRequestParams::new(request_id, status)
        };
        self.tab.ask(response).await.map(drop)
    }
}
