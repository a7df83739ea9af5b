//! A site at a URL has its own origin, and nothing else.

use std::{io::ErrorKind, net::TcpListener};

use axum::{
    Router,
    http::{HeaderMap, header},
    response::{Html, Redirect},
    routing::get,
};
use muster_inspector::{ErrorCode, Outside};
use url::Url;

use crate::{server::Server, *};

async fn at(url: &Url, plan: &Plan) -> Receipt {
    receipt_at(Site::url(url).with_outside(&Outside::Forbidden), plan).await
}

#[tokio::test]
async fn a_server_is_followed_through_redirects_cookies_and_slow_answers() {
    // Longer than a step waits for a page that shows no sign of changing.
    let slowly = || sleep(Duration::from_secs(3));
    let home = r#"<a href="/next">Next</a><p>Home</p><script>new WebSocket("/socket")</script>"#;
    let next = r#"<p>Next</p><button onclick="fetch('/who').then((r) => r.text())
        .then((text) => this.previousSibling.innerText = text)">Who</button>"#;
    let who = async move |headers: HeaderMap| {
        slowly().await;
        headers[header::COOKIE].to_str().unwrap().to_owned()
    };
    let routes = Router::new()
        .route("/", get(([(header::SET_COOKIE, "who=me")], Redirect::to("/home"))))
        .route("/home", get(([(header::SET_COOKIE, "was=here")], Html(home))))
        .route("/next", get(async move || (slowly().await, Html(next)).1))
        .route("/who", get(who));
    let server = Server::start(routes).await;
    let plan = plan([
        click(css("a")),
        reads("p", "Next"),
        click(css("button")),
        reads("p", "who=me; was=here"),
    ]);

    let receipt = at(&server.url, &plan).await;
    assert_works(inspector()).await;

    assert_eq!(receipt.failure(), None);
    assert!(server.was_asked_for("/socket"));
    let receipt = json!(receipt);
    assert_eq!(receipt["url"], server.url.as_str());
    assert_eq!((receipt.get("siteId"), receipt.get("sha256")), (None, None));
}

#[tokio::test]
async fn other_origins_popups_and_downloads_are_listed_and_never_reached() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let other = elsewhere.local_addr().unwrap();
    let home = format!(
        r#"<link rel="preconnect" href="http://{other}"><img src="http://{other}/image">
        <a id="away" href="/away">a</a><a id="tab" href="/tab" target="_blank">b</a>
        <a id="file" href="data:,hi" download="notes.txt">c</a>
        <button onclick="window.open('/window')">d</button>
        <script>new WebSocket("ws://{other}/socket")</script>"#
    );
    let routes = Router::new()
        .route("/", get(Html(home)))
        .route("/away", get(Redirect::to(&format!("http://{other}/landing"))));
    let server = Server::start(routes).await;
    let plan = plan(["#file", "#away", "#tab", "button"].map(|control| click(css(control))));

    let mut receipt = at(&server.url, &plan).await;
    let redirected = at(&server.url.join("away").unwrap(), &plan).await;

    let own = &server.url;
    let failure = receipt.failure().unwrap();
    assert!(failure.starts_with("the page may use only its own origin"), "{failure}");
    receipt.requests.blocked_requests.sort();
    assert_eq!(
        receipt.requests.blocked_requests,
        [
            "download notes.txt".to_owned(),
            format!("http://{other}/image"),
            format!("http://{other}/landing"),
            format!("popup {own}tab"),
            format!("popup {own}window"),
            format!("ws://{other}/socket"),
        ]
    );
    assert_eq!(
        redirected.failure().unwrap(),
        format!(
            "{own}away could not be reached: it redirects to another origin, http://{other}/landing"
        )
    );
    assert!(!server.was_asked_for("/tab") && !server.was_asked_for("/window"));
    elsewhere.set_nonblocking(true).unwrap();
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn an_address_that_cannot_be_reached_is_unreachable_and_fails_no_step() {
    // Bound, so that nothing else can take the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = closed.local_addr().unwrap();
    let routes = Router::new().route("/", get(Html(r#"<a href="/absent">Gone</a>"#)));
    let server = Server::start(routes).await;
    for (url, reason) in [
        (
            format!("http://me:pw@{closed}/"),
            format!("http://{closed}/ could not be reached: net::ERR_CONNECTION_REFUSED"),
        ),
        ("file:///site/index.html".into(), "only http and https addresses".into()),
        ("http://*/".into(), "its host is not a name".into()),
        (server.url.to_string(), "/absent could not be reached: it answered 404".into()),
    ] {
        let receipt = at(&url.parse().unwrap(), &plan([click(css("a"))])).await;
        assert_eq!((receipt.error_code, receipt.steps.len()), (Some(ErrorCode::Unreachable), 0));
        assert!(receipt.failure().unwrap().contains(&reason), "{:?}", receipt.failure());
        assert!(!json!(receipt).to_string().contains("me:pw"));
    }
}
