//! Closes every popup before it loads anything.
//!
//! A snapshot is served with a sandbox that forbids popups. A server's pages come with their own
//! headers, so for those the browser holds each new tab until it is known to be Muster's.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::{
    browser_protocol::{
        fetch,
        target::{CloseTargetParams, FilterEntry, SetAutoAttachParams, TargetFilter},
    },
    js_protocol::runtime::RunIfWaitingForDebuggerParams,
};

use crate::{
    devtools::{DevTools, Error},
    event::Event,
};

pub(super) async fn close_all(devtools: &Arc<DevTools>) -> Result<(), Error> {
    let connection = Arc::downgrade(devtools);
    let listener = move |event| {
        let (Event::Attached(tab), Some(devtools)) = (event, connection.upgrade()) else { return };
        let (session, is_popup) = (Some(&tab.session_id), tab.target_info.opener_id.is_some());
        // A popup must be let go too, or its opener would wait for ever. Its requests stay held.
        if is_popup {
            devtools.send(session, &fetch::EnableParams::default());
        }
        devtools.send(session, &RunIfWaitingForDebuggerParams::default());
        if is_popup {
            devtools.send(None, &CloseTargetParams::new(tab.target_info.target_id));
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
