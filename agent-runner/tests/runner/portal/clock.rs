//! Lets minutes pass in moments, for a runner and servers that talk over real sockets.

use std::{sync::mpsc, time::Duration};

use axum::Router;
use muster_chat::http;
use tokio::{task, time};

use crate::support::serve;

/// A tenth of the shortest timeout of any request.
const TICK: Duration = Duration::from_secs(3);

/// Advances the test's clock by `duration`, or until `is_enough`.
///
/// Left to itself, a paused clock jumps to the next timer while bytes are on their way, and makes
/// up timeouts. Here it moves only by ticks, and each tick waits for a request to go over loopback
/// and back on the same thread, so that whatever else was sent moves along too.
pub async fn pass(duration: Duration, is_enough: impl Fn() -> bool) {
    let url = http::base_url(&serve(Router::new()).await).unwrap();
    let client = http::client(&url).unwrap();
    // The clock does not jump while a blocking task runs.
    let (_hold, dropped) = mpsc::channel::<()>();
    task::spawn_blocking(move || dropped.recv());

    time::pause();
    let end = time::Instant::now() + duration;
    while time::Instant::now() < end && !is_enough() {
        time::advance(TICK).await;
        client.get(url.clone()).send().await.unwrap();
    }
    time::resume();
}
