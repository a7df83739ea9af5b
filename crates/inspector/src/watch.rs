//! Notes what a page does for as long as it is open, whether or not anyone is waiting on it.

mod dialogs;
mod serve;
mod traffic;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};

use self::{dialogs::Dialogs, traffic::Traffic};
use crate::{
    Fault, PageErrors, Requests,
    devtools::{
        Error, Event,
        fetch::PausedRequest,
        network::SentRequest,
        page::{FrameId, close_dialog},
        runtime::World,
    },
    explain::excerpt,
    site::Origin,
    tab::{Session, Tab, WORLD},
};

/// More loads than this within [`LOOP_WINDOW`], with no step between them, are a loop.
pub(crate) const MAX_PAGE_LOADS: usize = 25;
pub(crate) const LOOP_WINDOW: Duration = Duration::from_secs(30);

const NETWORK_SCHEMES: [&str; 4] = ["http:", "https:", "ws:", "wss:"];

/// What a promise is rejected with when its beacon, font or image is blocked. That is Muster's doing.
const ERRORS_OF_BLOCKING: [&str; 3] = [
    "TypeError: Failed to fetch",
    "NetworkError: A network error occurred.",
    "EncodingError: The source image cannot be decoded.",
];

/// All that is known of a page. It is never behind a reply from the browser.
#[derive(Default)]
pub(crate) struct Notes {
    /// The first, after which the page is of no more use.
    pub fault: Option<Fault>,
    pub disconnected: bool,
    /// How many documents the main frame has had.
    pub documents: u64,
    /// The current document's isolated world.
    pub world: Option<World>,
    pub requests: Requests,
    pub dialogs: Dialogs,
    pub errors: Option<PageErrors>,
    pub traffic: Traffic,
    /// When each recent load began, since the last step did.
    pub loads: VecDeque<Instant>,
    /// Why the last document failed to arrive.
    pub load_error: Option<String>,
}

struct Watch {
    session: Session,
    frame: FrameId,
    origin: Arc<Origin>,
    notes: watch::Sender<Notes>,
    requests: mpsc::UnboundedSender<PausedRequest>,
}

/// Watches and serves the tab until it is dropped.
pub(crate) fn start(tab: &Tab, origin: &Arc<Origin>) -> Result<watch::Sender<Notes>, Error> {
    let notes = watch::Sender::default();
    let (requests, waiting) = mpsc::unbounded_channel();
    let watch = Watch {
        session: tab.session.clone(),
        frame: tab.frame.clone(),
        origin: Arc::clone(origin),
        notes: notes.clone(),
        requests,
    };
    tab.listen(move |event| watch.notes.send_modify(|notes| watch.note(event, notes)))?;
    tokio::spawn(serve::serve(tab.session.clone(), Arc::clone(origin), waiting));
    Ok(notes)
}

impl Watch {
    fn note(&self, event: Event, notes: &mut Notes) {
        match event {
            // Leaving them unanswered is what ends a reload loop.
            Event::Paused(_) if notes.fault.is_some() => {}
            Event::Paused(paused) => {
                self.note_if_outside(&paused.request.url, &paused.resource_type, notes);
                self.requests.send(paused).ok();
            }
            Event::Sent(sent) => self.note_request(sent, notes),
            Event::Answered(answered) => {
                if answered.kind == "Document" && answered.response.status >= 400 {
                    notes.load_error = Some(format!("it answered {}", answered.response.status));
                }
            }
            Event::Ended(ended) => {
                notes.traffic.end(&ended.request_id);
                if ended.kind == "Document" && notes.load_error.is_none() {
                    notes.load_error = ended.error_text;
                }
            }
            Event::Socket(socket) => self.note_if_outside(&socket.url, "Socket", notes),
            Event::Popup(popup) => {
                let address = self.origin.quote_address(&popup.url);
                notes.requests.block(&format!("popup {address}"), "Document");
            }
            Event::Download(download) => {
                let name = self.origin.quote(&download.suggested_filename);
                notes.requests.block(&format!("download {name}"), "Other");
            }
            Event::Navigated(frame) if frame.id == self.frame => {
                notes.documents += 1;
                notes.traffic = Traffic::default();
                notes.dialogs.leave_document();
                if let Some(url) = frame.unreachable_url {
                    let cause = notes.load_error.as_deref().unwrap_or("it did not load");
                    notes.fail(self.origin.unreachable(&url, cause));
                }
            }
            Event::World(world) if world.name == WORLD && world.aux_data.frame_id == self.frame => {
                notes.world = Some(world);
            }
            Event::Navigated(_) | Event::World(_) | Event::Attached(_) => {}
            Event::Dialog(dialog) => {
                let message = self.origin.quote(&dialog.message());
                self.session.tell(close_dialog(notes.dialogs.answer(dialog.kind, message)));
            }
            Event::Exception(text) => {
                let text = self.origin.secrets.redact(text.as_deref().unwrap_or("an exception"));
                let message = excerpt(text.lines().next().unwrap_or_default());
                let was_blocked = !notes.requests.blocked_requests.is_empty();
                if !(was_blocked && ERRORS_OF_BLOCKING.contains(&&*message)) {
                    notes.errors.get_or_insert_default().add(&message);
                }
            }
            Event::Crashed => notes.fail(Fault::Crashed),
            Event::Detached => notes.fail(Fault::Closed),
        }
    }

    fn note_request(&self, sent: SentRequest, notes: &mut Notes) {
        let url = &sent.request.url;
        self.note_if_outside(url, &sent.kind, notes);
        if !self.origin.owns(url) && self.origin.local_copy(url, &sent.kind).is_none() {
            return;
        }
        if sent.kind == "Document" && sent.frame_id.as_ref() == Some(&self.frame) {
            notes.traffic.navigation = Some(sent.request_id.clone());
            notes.load_error = None;
            notes.loads.retain(|began| began.elapsed() < LOOP_WINDOW);
            notes.loads.push_back(Instant::now());
            if notes.loads.len() > MAX_PAGE_LOADS {
                notes.fail(Fault::ReloadLoop);
            }
        }
        if matches!(&*sent.kind, "Document" | "Fetch" | "Script" | "XHR") {
            notes.traffic.begin(sent.request_id);
        }
    }

    fn note_if_outside(&self, url: &str, kind: &str, notes: &mut Notes) {
        if self.origin.owns(url) || !NETWORK_SCHEMES.iter().any(|scheme| url.starts_with(scheme)) {
            return;
        }
        let address = self.origin.quote_address(url);
        match self.origin.local_copy(url, kind) {
            Some(_) => notes.requests.copy(&address),
            None => notes.requests.block(&address, kind),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.notes.send_modify(|notes| notes.disconnected = true);
    }
}

impl Notes {
    pub fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }
}
