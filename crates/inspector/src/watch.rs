//! Notes what a page does for as long as it is open, whether or not anyone is waiting on it.

mod dialogs;
mod serve;
mod traffic;

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
    time::Duration,
};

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
        network::{Resource, SentRequest},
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

/// What a promise is rejected with when its request is blocked. That is Muster's doing.
const ERRORS_OF_BLOCKING: [(Resource, &str); 3] = [
    (Resource::Fetch, "TypeError: Failed to fetch"),
    (Resource::Font, "NetworkError: A network error occurred."),
    (Resource::Image, "EncodingError: The source image cannot be decoded."),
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
    blocked_kinds: HashSet<Resource>,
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
                self.note_if_outside(&paused.request.url, paused.resource_type, notes);
                self.requests.send(paused).ok();
            }
            Event::Sent(sent) => self.note_request(sent, notes),
            Event::Answered(answered) => {
                if answered.kind == Resource::Document && answered.response.status >= 400 {
                    notes.load_error = Some(format!("it answered {}", answered.response.status));
                }
            }
            Event::Ended(ended) => {
                notes.traffic.end(&ended.request_id);
                if ended.kind == Resource::Document && notes.load_error.is_none() {
                    notes.load_error = ended.error_text;
                }
            }
            Event::Socket(socket) => self.note_if_outside(&socket.url, Resource::WebSocket, notes),
            Event::FailedIntegrity(url) if !self.origin.owns(&url) => {
                let address = self.origin.quote_address(&url);
                let kind =
                    if url.contains(".css") { Resource::Stylesheet } else { Resource::Script };
                notes.requests.block(
                    &format!("{address} (its local copy fails the page's `integrity`)"),
                    kind,
                );
            }
            Event::Popup(popup) => {
                let address = self.origin.quote_address(&popup.url);
                notes.requests.block(&format!("popup {address}"), Resource::Document);
            }
            Event::Download(download) => {
                let name = self.origin.quote(&download.suggested_filename);
                notes.requests.block(&format!("download {name}"), Resource::Other);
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
            Event::Navigated(_)
            | Event::World(_)
            | Event::Attached(_)
            | Event::FailedIntegrity(_) => {}
            Event::Dialog(dialog) => {
                let message = self.origin.quote(&dialog.message());
                self.session.tell(close_dialog(notes.dialogs.answer(dialog.kind, message)));
            }
            Event::Exception(text) => {
                let text = self.origin.secrets.redact(text.as_deref().unwrap_or("an exception"));
                let message = excerpt(text.lines().next().unwrap_or_default());
                let is_ours =
                    |&(kind, error)| message == error && notes.blocked_kinds.contains(&kind);
                if !ERRORS_OF_BLOCKING.iter().any(is_ours) {
                    notes.errors.get_or_insert_default().add(&message);
                }
            }
            Event::Crashed => notes.fail(Fault::Crashed),
            Event::Detached => notes.fail(Fault::Closed),
        }
    }

    fn note_request(&self, sent: SentRequest, notes: &mut Notes) {
        let url = &sent.request.url;
        self.note_if_outside(url, sent.kind, notes);
        let is_navigation =
            sent.kind == Resource::Document && sent.frame_id.as_ref() == Some(&self.frame);
        if is_navigation && self.is_outside(url) {
            notes.requests.left_for.get_or_insert_with(|| self.origin.quote_address(url));
        }
        if !self.origin.owns(url) && self.origin.local_copy(url, sent.kind).is_none() {
            return;
        }
        if is_navigation {
            notes.traffic.navigation = Some(sent.request_id.clone());
            notes.load_error = None;
            notes.loads.retain(|began| began.elapsed() < LOOP_WINDOW);
            notes.loads.push_back(Instant::now());
            if notes.loads.len() > MAX_PAGE_LOADS {
                notes.fail(Fault::ReloadLoop);
            }
        }
        if matches!(sent.kind, Resource::Document | Resource::Fetch | Resource::Script) {
            notes.traffic.begin(sent.request_id);
        }
    }

    fn is_outside(&self, url: &str) -> bool {
        !self.origin.owns(url) && NETWORK_SCHEMES.iter().any(|scheme| url.starts_with(scheme))
    }

    fn note_if_outside(&self, url: &str, kind: Resource, notes: &mut Notes) {
        if !self.is_outside(url) {
            return;
        }
        let address = self.origin.quote_address(url);
        if self.origin.local_copy(url, kind).is_some() {
            notes.requests.copy(&address);
        } else {
            notes.requests.block(&address, kind);
            notes.blocked_kinds.insert(kind);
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
