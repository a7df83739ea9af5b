//! Pages that hang, without the half minute that the inspector would wait for them.

use std::time::Duration;

use axum::{Router, response::Html, routing::get};
use tokio::{net::TcpListener, time};
use url::Url;

/// Tells its server that it has begun, and never ends.
pub const SCRIPT: &str =
    "const call = new XMLHttpRequest(); call.open('GET', '/hung', false); call.send(); for (;;);";

const PAGE_TIMEOUT: Duration = Duration::from_secs(30);

/// Serves the page. Once that has run [`SCRIPT`] for a second, the test's clock jumps ahead.
pub async fn serve(html: String) -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let routes = Router::new()
        .route("/", get(Html(html)))
        .route("/hung", get(async || drop(tokio::spawn(skip_the_wait()))));
    tokio::spawn(axum::serve(listener, routes).into_future());
    url.parse().unwrap()
}

async fn skip_the_wait() {
    time::sleep(Duration::from_secs(1)).await;
    // A clock that stayed paused would run through every other time limit too.
    time::pause();
    time::advance(PAGE_TIMEOUT).await;
    time::resume();
}
