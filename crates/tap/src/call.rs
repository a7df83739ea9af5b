//! A model call on its way through the tap. It ends once, as an [`Exchange`].

use std::{
    error::Error,
    sync::{Arc, Weak},
    time::Instant,
};

use hyper::{HeaderMap, StatusCode, body::Bytes};
use muster_chat::http::root_cause;
use parking_lot::Mutex;
use tokio::sync::mpsc::OwnedPermit;

use crate::{
    body::Watcher,
    dialect::Dialect,
    exchange::{End, Exchange, Timing},
    request::MAX_REQUEST_BYTES,
    response::Reader,
    secrets,
};

/// It goes with the answer, so to drop it is to hang up.
pub(crate) struct Call(Arc<Slot>);

/// It goes with the request, and does not keep the call open.
pub(crate) struct RequestSide(Weak<Slot>);

/// Empty once the call has ended.
type Slot = Mutex<Option<Open>>;

struct Open {
    dialect: Dialect,
    credentials: HeaderMap,
    /// Gone if it grew too large.
    request: Option<Vec<u8>>,
    reader: Option<Reader>,
    timing: Timing,
    record: OwnedPermit<Exchange>,
}

impl Call {
    pub fn begin(dialect: Dialect, headers: &HeaderMap, record: OwnedPermit<Exchange>) -> Self {
        Self(Arc::new(Mutex::new(Some(Open {
            dialect,
            credentials: secrets::credentials(headers),
            request: Some(Vec::new()),
            reader: None,
            timing: Timing::begun(Instant::now()),
            record,
        }))))
    }

    pub fn unrecorded() -> Self {
        Self(Arc::default())
    }

    pub fn request_side(&self) -> RequestSide {
        RequestSide(Arc::downgrade(&self.0))
    }

    pub fn answered(&self, status: StatusCode, headers: &HeaderMap) {
        if let Some(open) = &mut *self.0.lock() {
            open.reader = Some(Reader::new(open.dialect, status, headers));
        }
    }

    /// `what` follows "the model server".
    pub fn fail(&self, what: String) {
        close(&self.0, End::Failed(what));
    }
}

impl Watcher for Call {
    fn data(&self, data: &Bytes) {
        let is_over = match &mut *self.0.lock() {
            Some(Open { reader: Some(reader), timing, .. }) => reader.read(data, timing),
            _ => false,
        };
        // An agent may act on a stream's last event, and never wait for the body to end.
        if is_over {
            self.ended();
        }
    }

    fn ended(&self) {
        close(&self.0, End::Whole);
    }

    fn broke(&self, cause: &dyn Error) {
        self.fail(format!("broke off its answer ({})", root_cause(cause)));
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        close(&self.0, End::Dropped);
    }
}

impl RequestSide {
    pub fn is_open(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// Ends the record of the call as it stands. Its bytes go on passing.
    pub fn give_up(&self) {
        if let Some(slot) = self.0.upgrade() {
            close(&slot, End::Dropped);
        }
    }
}

impl Watcher for RequestSide {
    fn data(&self, data: &Bytes) {
        let Some(slot) = self.0.upgrade() else { return };
        let Some(Open { request, .. }) = &mut *slot.lock() else { return };
        request.take_if(|copy| copy.len() + data.len() > MAX_REQUEST_BYTES);
        if let Some(copy) = request {
            copy.extend_from_slice(data);
        }
    }

    fn ended(&self) {}

    /// The request to the server fails next, and that is not the server's fault.
    fn broke(&self, _: &dyn Error) {
        self.give_up();
    }
}

fn close(slot: &Slot, end: End) {
    let Some(open) = slot.lock().take() else { return };
    let Open { dialect, credentials, request, reader, mut timing, record } = open;
    timing.ended = Instant::now();
    let (outcome, answer) = match reader {
        Some(reader) => reader.finish(end),
        None => (end.unanswered(), None),
    };
    record.send(Exchange { dialect, credentials, request, answer, outcome, timing });
}
