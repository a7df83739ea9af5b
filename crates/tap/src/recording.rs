//! Hands the calls of one action to an [`Observer`], on a thread where it delays none of them.

use std::sync::{Arc, Weak};

use hyper::HeaderMap;
use parking_lot::Mutex;
use tokio::{
    sync::mpsc::{self, Sender},
    task::{self, JoinHandle},
};

use crate::{
    Error, Observed, Observer, Upstream,
    call::{Call, RequestSide},
    dialect::Dialect,
    exchange::Exchange,
};

/// Calls that are under way or not yet observed. One more waits for room.
const MAX_OPEN_CALLS: usize = 256;

/// It records until it is finished or dropped.
pub struct Recording {
    recorder: Closing,
    observing: JoinHandle<(Observer, Option<Observed>)>,
}

/// Empty once the recording is over.
pub(crate) struct Recorder(Mutex<Option<Calls>>);

struct Calls {
    ended: Sender<Exchange>,
    open: Vec<RequestSide>,
}

/// Closes its recorder when it is dropped, and so lets the observer's thread go.
struct Closing(Arc<Recorder>);

impl Recording {
    pub(crate) fn start(mut observer: Observer, upstream: Arc<Upstream>) -> Self {
        let (ended, mut exchanges) = mpsc::channel(MAX_OPEN_CALLS);
        let observing = task::spawn_blocking(move || {
            let exchanges = std::iter::from_fn(|| exchanges.blocking_recv());
            let observed = observer.observe(exchanges, upstream);
            (observer, observed)
        });
        let recorder = Recorder(Mutex::new(Some(Calls { ended, open: Vec::new() })));
        Self { recorder: Closing(recorder.into()), observing }
    }

    pub(crate) fn recorder(&self) -> Weak<Recorder> {
        Arc::downgrade(&self.recorder.0)
    }

    /// Gives the observer back, with what it saw if any call was made or tried.
    pub async fn finish(self) -> Result<(Observer, Option<Observed>), Error> {
        drop(self.recorder);
        self.observing.await.map_err(|error| Error::Lost(error.to_string()))
    }
}

impl Recorder {
    pub async fn begin(&self, dialect: Dialect, headers: &HeaderMap) -> Call {
        let admitted = async {
            let ended = self.0.lock().as_ref()?.ended.clone();
            let record = ended.reserve_owned().await.ok()?;
            let mut calls = self.0.lock();
            let open = &mut calls.as_mut()?.open;
            let call = Call::begin(dialect, headers, record);
            open.retain(RequestSide::is_open);
            open.push(call.request_side());
            Some(call)
        };
        admitted.await.unwrap_or_else(Call::unrecorded)
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        let calls = self.0.0.lock().take();
        calls.iter().flat_map(|calls| &calls.open).for_each(RequestSide::give_up);
    }
}
