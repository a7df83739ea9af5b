//! Answers a page's requests: from its snapshot, by its own server, with a local copy, or not at all.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedReceiver;

use crate::{
    devtools::{
        Error,
        fetch::{self, PausedRequest},
    },
    site::{Origin, SiteSource},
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
    let PausedRequest { request_id, request, resource_type } = paused;
    if !origin.owns(&request.url) {
        let Some(copy) = origin.local_copy(&request.url, resource_type) else {
            session.tell(fetch::abort(request_id));
            return Ok(());
        };
        // As from a CDN, it allows whatever is asked: fonts, modules and fetches need that.
        let asked = |name| request.header(name).unwrap_or("*");
        let headers = [
            ("Content-Type", &*copy.content_type),
            ("Access-Control-Allow-Origin", asked("Origin")),
            ("Access-Control-Allow-Headers", asked("Access-Control-Request-Headers")),
            ("Access-Control-Allow-Methods", asked("Access-Control-Request-Method")),
            ("Access-Control-Allow-Credentials", "true"),
        ];
        return session.ask(fetch::fulfil(request_id, 200, &headers, copy.content)).await.map(drop);
    }
    if let SiteSource::Server(_) = origin.home {
        session.tell(fetch::pass_on(request_id));
        return Ok(());
    }

    let (status, content_type, content) = match origin.file(&request.url) {
        Some(file) => (200, file.content_type, file.content),
        None => (404, "text/plain".to_owned(), &b"The site has no such file."[..]),
    };
    let headers = [("Content-Type", &*content_type), ("Content-Security-Policy", SANDBOX)];
    session.ask(fetch::fulfil(request_id, status, &headers, content)).await.map(drop)
}
