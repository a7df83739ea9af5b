//! Closes every popup before it loads anything.
//!
//! A snapshot is served with a sandbox that forbids popups. A server's pages come with their own
//! headers, so for those the browser holds each new tab until it is known to be Muster's.

use std::{sync::Arc, time::Duration};

use chromiumoxide_cdp::cdp::{
    browser_protocol::{
        fetch::{self, FailRequestParams},
        network::ErrorReason,
        target::{
            CloseTargetParams, FilterEntry, SessionId, SetAutoAttachParams, TargetFilter, TargetId,
        },
    },
    js_protocol::runtime::RunIfWaitingForDebuggerParams,
};
use tokio::{sync::mpsc, time::timeout};

use crate::{
    devtools::{DevTools, Error},
    event::Event,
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
            devtools.send(Some(&tab.session_id), &RunIfWaitingForDebuggerParams::default());
        }
    };
    devtools.subscribe(None, Box::new(listener))?;

    let pages = FilterEntry { r#type: Some("page".to_owned()), exclude: None };
    let hold = SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(TargetFilter::new(vec![pages])),
        ..SetAutoAttachParams::new(true, true)
    };
    devtools.ask_browser(hold).await.map(drop)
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
    devtools.send(Some(&session), &fetch::EnableParams::default());
    devtools.send(Some(&session), &RunIfWaitingForDebuggerParams::default());

    let refuse = async {
        let refusal = FailRequestParams::new(requests.recv().await?, ErrorReason::Aborted);
        devtools.ask(Some(&session), refusal).await.ok()
    };
    timeout(FIRST_REQUEST, refuse).await.ok();
    devtools.send(None, &CloseTargetParams::new(popup));
    devtools.unsubscribe(session);
}
