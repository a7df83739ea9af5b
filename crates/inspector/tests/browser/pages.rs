//! A page that is kept open, and driven a step at a time.

use axum::{Router, response::Html, routing::get};
use futures_util::FutureExt;
use muster_inspector::{Fault, Interruption};

use crate::{server::Server, *};

#[tokio::test]
async fn a_page_goes_on_after_a_step_that_fails_or_is_not_valid() {
    let site = card_page(REVEAL, "");
    let mut page = inspector().open(Site::snapshot(&site), Viewport::default()).await.unwrap();

    // Spawned, since a journey's futures must be `Send`.
    let driven = tokio::spawn(async move {
        assert!(!page.take(&visible(css("#card"))).await.unwrap().passed());
        let invalid = page.take(&click(css("text=Show"))).await;
        assert!(matches!(invalid, Err(Interruption::Page(Fault::InvalidPlan(_)))), "{invalid:?}");
        let before = page.screenshot().await.unwrap();

        assert!(page.take(&click(css("#show"))).await.unwrap().passed());
        let last = page.take(&visible(css("#card"))).await.unwrap();
        assert_eq!((last.index, last.failure(), page.fault()), (2, None, None));
        assert_ne!(page.screenshot().await.unwrap(), before);
    });
    driven.await.unwrap();
}

#[tokio::test]
async fn an_idle_page_is_still_attended_to() {
    let later = r#"<script>setTimeout(() => { alert(); fetch("/late") }, 1500)</script>"#;
    let server = Server::start(Router::new().route("/", get(Html(later)))).await;
    let page = inspector().open(Site::url(&server.url), Viewport::default()).await.unwrap();
    eventually(|| server.was_asked_for("/late")).await;

    assert_eq!(page.fault(), None);
}

#[tokio::test]
async fn open_pages_are_bounded_and_leave_room_for_checks() {
    // Its own, so that no other test has a page open.
    let inspector = Inspector::new();
    let site = page("<h1>Hi</h1>");
    let open = || inspector.open(Site::snapshot(&site), Viewport::default()).map(Result::unwrap);
    let mut pages = join_all((0..Inspector::MAX_OPEN_PAGES).map(|_| open())).await;

    let mut one_more = Box::pin(open());
    tokio::select! {
        _ = &mut one_more => panic!("a page was opened past the limit"),
        () = async { assert_works(&inspector).await; assert_works(&inspector).await } => {}
    }
    pages.pop();
    assert_eq!(one_more.await.fault(), None);
    inspector.close().await;
}

#[tokio::test]
async fn a_page_that_failed_says_so_each_time() {
    let site = page("<h1>Hi</h1><script>location.reload()</script>");
    let mut page = inspector().open(Site::snapshot(&site), Viewport::default()).await.unwrap();

    page.take(&visible(css("h1"))).await.unwrap_err();
    let fault = page.fault().unwrap();
    assert_eq!(fault.code(), muster_inspector::ErrorCode::Timeout);
    assert_eq!(page.take(&Step::Reload).await.unwrap_err().to_string(), fault.to_string());
    assert_eq!(page.screenshot().await.unwrap_err().to_string(), fault.to_string());
}
