//! Journeys on a server that has state, behind a login.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, header},
    response::{Html, IntoResponse, Redirect},
    routing::{get, post},
};
use muster_inspector::Setup;
use muster_pilot::SetupStep;
use serde_json::json;
use tokio::net::TcpListener;
use url::Url;

use crate::{models::*, *};

const SECRET: &str = "tangerine-Walrus-4417";

const LOGIN: &str = "<form method=post action=/login>
    <label>Password <input type=password name=word></label><button>Log in</button></form>";

type Orders = Arc<AtomicUsize>;

/// A careless shop, which shows the password to whoever has logged in.
async fn home(State(orders): State<Orders>, headers: HeaderMap) -> Html<String> {
    if !headers.contains_key(header::COOKIE) {
        return Html(LOGIN.to_owned());
    }
    Html(format!(
        "<title>{SECRET}</title><h1>Shop</h1><p style='text-transform: uppercase'>Your key is {SECRET}
        <p>{} {SECRET}<p><input aria-label=Key value={SECRET}>
        <form method=post action=/order><button>Order as {SECRET}</button></form>
        <p id=count>Orders placed: {}",
        "x".repeat(225),
        orders.load(SeqCst)
    ))
}

async fn log_in(form: String) -> impl IntoResponse {
    let cookie = (form == format!("word={SECRET}")).then_some([(header::SET_COOKIE, "in=1")]);
    (cookie, Redirect::to("/"))
}

async fn order(State(orders): State<Orders>) -> Redirect {
    orders.fetch_add(1, SeqCst);
    Redirect::to("/")
}

async fn listen() -> (TcpListener, Url) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    (listener, url.parse().unwrap())
}

async fn shop() -> (Url, Orders) {
    let (listener, url) = listen().await;
    let orders = Orders::default();
    let routes = Router::new()
        .route("/", get(home))
        .route("/login", post(log_in))
        .route("/order", post(order));
    tokio::spawn(axum::serve(listener, routes.with_state(Arc::clone(&orders))).into_future());
    (url, orders)
}

fn login(password: &str) -> Setup {
    let named = |role, name| json!({"role": role, "name": name, "exact": true});
    let steps: Vec<SetupStep> = serde_json::from_value(json!([
        {"action": "fill", "locator": {"selector": "[name=word]"}, "valueEnv": "SHOP_PASSWORD"},
        {"action": "click", "locator": named("button", "Log in")},
        {"action": "assert-visible", "locator": named("heading", "Shop")},
    ]))
    .unwrap();
    SetupStep::resolve_with(&steps, |_| Some(password.to_owned())).unwrap()
}

async fn shopper() -> Models {
    Models::new(clicks_until("Order as", "placed: 1"), fair_pilot("Orders placed: 1", &[])).await
}

#[tokio::test]
async fn a_login_comes_first_its_secret_stays_out_and_nothing_is_done_twice() {
    let ((url, orders), models) = (shop().await, shopper().await);
    let report = models.journey().run(inspector(), Site::url(&url).after(&login(SECRET))).await;

    assert_ends(&report, Outcome::Passed, "Orders placed: 1");
    assert_eq!(orders.load(SeqCst), 1);
    assert_eq!(report.replay.as_ref().unwrap().outcome, Outcome::Skipped);
    assert_eq!(report.plan.as_ref().unwrap().steps.len(), 2);

    let sent = format!("{:?}{:?}", models.tester.requests(), models.pilot.requests());
    assert!(sent.contains("Your key is [redacted]"));
    for evidence in [sent, json!(report).to_string(), String::from_utf8(report.log).unwrap()] {
        assert!(!evidence.to_lowercase().contains("tanger"), "{evidence}");
    }

    orders.store(0, SeqCst);
    let replay =
        inspector().inspect(Site::url(&url).after(&login(SECRET)), &report.plan.unwrap()).await;
    assert_eq!(replay.unwrap().receipt.failure(), None);
}

#[tokio::test]
async fn a_key_cannot_turn_a_secret_into_what_is_not_recognised() {
    let erase = json!({"key": "Backspace", "control": "Key"});
    let mut keys = [json!({"key": "Backspace"}), erase].into_iter();
    let tester = move |_: &Request| keys.next().map_or_else(finish, |key| Move::call("press", key));
    let models = Models::new(tester, |_: &Request| fail()).await;
    let fill = json!([{"action": "fill", "locator": {"selector": "input"}, "valueEnv": "KEY"}]);
    let steps: Vec<SetupStep> = serde_json::from_value(fill).unwrap();
    let setup = SetupStep::resolve_with(&steps, |_| Some(SECRET.to_owned())).unwrap();
    let page = site("<input aria-label=Key>");
    let report = models.journey().run(inspector(), Site::snapshot(&page).after(&setup)).await;

    let log = String::from_utf8(report.log).unwrap();
    assert!(log.matches("could edit a secret").count() == 2 && !log.contains("tanger"), "{log}");
}

#[tokio::test]
async fn a_screenshot_is_the_same_whatever_the_secret() {
    let models = Models::new(|_: &Request| finish(), |_: &Request| fail()).await;
    let mut pictures = Vec::new();
    for (shown, secret) in
        [("aaaaaaaa", "aaaaaaaa"), ("xxxxxxxx", "xxxxxxxx"), ("xxxxxxxx", "other")]
    {
        let setup = Setup { steps: Vec::new(), secrets: vec![secret.into()] };
        let page = site(&format!("<pre>Key {shown} here"));
        let report = models.journey().run(inspector(), Site::snapshot(&page).after(&setup)).await;
        pictures.push(report.screenshots.iter().map(|shot| shot.sha256).collect::<Vec<_>>());
    }
    assert!(pictures[0] == pictures[1] && pictures[1] != pictures[2], "{pictures:?}");
}

#[tokio::test]
async fn a_login_that_fails_is_reported_and_asks_no_model() {
    let ((url, _), models) = (shop().await, shopper().await);
    let report =
        models.journey().run(inspector(), Site::url(&url).after(&login("mistaken-word"))).await;

    assert_ends(&report, Outcome::Failed, "the set-up failed: its step 3");
    assert!(models.tester.requests().is_empty() && !report.reason.contains("mistaken"));
}

#[tokio::test]
async fn a_result_that_arrives_while_the_pilot_thinks_is_not_failed() {
    const PAGE: &str = "<button onclick='poll()'>Export</button><p id=out>Working</p><script>
        const poll = async () => { out.textContent = await (await fetch('/job')).text(); setTimeout(poll, 100); };
        </script>";
    let (listener, url) = listen().await;
    let (done, is_done) = tokio::sync::watch::channel("Working");
    let routes = Router::new()
        .route("/", get(Html(PAGE)))
        .route("/job", get(async move || *is_done.borrow()));
    tokio::spawn(axum::serve(listener, routes).into_future());
    let mut fair = fair_pilot("Exported", &[]);
    let slow = move |request: &Request| {
        done.send_replace("Exported");
        fair(request)
    };
    let models = Models::new(stops_early("Export"), slow).await;
    let report = models.journey().run(inspector(), Site::url(&url)).await;

    assert_eq!(decisions(&report), [(Decision::Fail, false), (Decision::Pass, true)]);
}

#[tokio::test]
async fn a_url_that_cannot_be_reached_is_an_error() {
    let (listener, url) = listen().await;
    // The port stays ours, and each connection to it is dropped.
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let models = shopper().await;
    assert_ends(
        &models.journey().run(inspector(), Site::url(&url)).await,
        Outcome::Error,
        url.authority(),
    );
}
