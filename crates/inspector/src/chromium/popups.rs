//! Closes every popup before it loads anything.
//!
//! A snapshot is served with a sandbox that forbids popups. A server's pages come with their own
//! headers, so for those the browser holds each new tab until it is known to be Muster's.

use std::{sync::Arc, time::Duration};

use tokio::{sync::mpsc, time::timeout};

use crate::devtools::{
    DevTools, Error, Event, enable, fetch, runtime,
    target::{self, SessionId, TargetId},
};

/// How long a popup is given to ask for its page. A blank one never does.
const FIRST_REQUEST: Duration = Duration::from_secs(10);

pub(super) async fn close_all(devtools: &Arc<DevTools>) -> Result<(), Error> {
    let connection = Arc::downgrade(devtools);
    let listener = move |event| {
        let (Event::Attached(tab), Some(devtools)) = (event, connection.upgrade()) else { return };
        if tab.target_info.opener_id.is_some() {
            tokio::spawn(close(devtools, tab.session_id, tab.target_info.target_id));
        } else {
            devtools.send(Some(&tab.session_id), runtime::resume());
        }
    };
    devtools.subscribe(None, Box::new(listener))?;
    devtools.ask_browser(target::hold_new_tabs()).await.map(drop)
}

/// A popup must be let go, or its opener would wait for ever. Closing it releases the requests that
/// are held, so its first one is refused before that.
async fn close(devtools: Arc<DevTools>, session: SessionId, popup: TargetId) {
    let (paused, mut requests) = mpsc::unbounded_channel();
    let listener = move |event| {
        if let Event::Paused(request) = event {
            paused.send(request.request_id).ok();
        }
    };
    devtools.subscribe(Some(session.clone()), Box::new(listener)).ok();
    devtools.send(Some(&session), enable("Fetch"));
    devtools.send(Some(&session), runtime::resume());

    let refuse =
        async { devtools.ask(Some(&session), fetch::abort(requests.recv().await?)).await.ok() };
    timeout(FIRST_REQUEST, refuse).await.ok();
    devtools.send(None, target::close(&popup));
    devtools.unsubscribe(session);
}
