//! Answers a page's requests: from its snapshot, by its own server, or not at all.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::{ContinueRequestParams, FailRequestParams, FulfillRequestParams, HeaderEntry},
    network::ErrorReason,
};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{
    devtools::Error,
    event::PausedRequest,
    site::{Home, Origin},
    tab::Session,
};

/// Leaves out popups. A download must begin in order to be listed, and is then denied.
const SANDBOX: &str =
    "sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-downloads";

/// One at a time, so that a page cannot pile up copies of its files in memory.
pub(super) async fn serve(
    session: Session,
    origin: Arc<Origin>,
    mut requests: UnboundedReceiver<PausedRequest>,
) {
    while let Some(request) = requests.recv().await
        && !requests.is_closed()
    {
        // The page may drop a request before its answer arrives.
        answer(&session, &origin, request).await.ok();
    }
}

async fn answer(session: &Session, origin: &Origin, paused: PausedRequest) -> Result<(), Error> {
    let PausedRequest { request_id, request } = paused;
    if !origin.owns(&request.url) {
        // Any other reason would replace a page that navigates away with an error page.
        session.tell(&FailRequestParams::new(request_id, ErrorReason::Aborted));
        return Ok(());
    }
    if let Home::Server(_) = origin.home {
        session.tell(&ContinueRequestParams::new(request_id));
        return Ok(());
    }

    let (status, content_type, content) = match origin.file(&request.url) {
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
    session.ask(response).await.map(drop)
}
