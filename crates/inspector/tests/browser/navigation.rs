//! A page may go to another document at any moment.

use std::sync::Arc;

use axum::{Router, response::Html, routing::get};
use tokio::sync::Notify;

use crate::{server::Server, *};

/// A view transition holds back frames, so a screenshot is still pending when this page is left.
const LEAVES_WHEN_TOLD: &str = r#"<h1>First</h1><script>fetch("/leave").then(() =>
    document.startViewTransition(() => new Promise(() => location.replace("/second"))))</script>"#;

#[tokio::test]
async fn a_screenshot_that_a_navigation_overtakes_shows_the_new_document() {
    let [leave, arrive] = [(); 2].map(|()| Arc::new(Notify::new()));
    let held = |gate: &Arc<Notify>, html: &'static str| {
        let gate = Arc::clone(gate);
        get(async move || (gate.notified().await, Html(html)).1)
    };
    let routes = Router::new()
        .route("/", get(Html(LEAVES_WHEN_TOLD)))
        .route("/leave", held(&leave, ""))
        .route("/second", held(&arrive, "<h1>Second</h1>"));
    let server = Server::start(routes).await;
    let mut page = inspector().open(Site::url(&server.url), plan([]).viewport).await.unwrap();

    leave.notify_one();
    eventually(|| server.was_asked_for("/second")).await;
    let (overtaken, ()) = tokio::join!(biased; page.screenshot(), async { arrive.notify_one() });
    let overtaken = overtaken.unwrap().unwrap();

    assert!(page.take(&reads("h1", "Second")).await.unwrap().passed());
    assert!(page.screenshot().await.unwrap() == Some(overtaken), "it shows something else");
}
