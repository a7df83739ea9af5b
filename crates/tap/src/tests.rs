//! The tap between real sockets.

mod blame;
mod dialects;
mod passing;
mod probe;
mod prompts;
mod sessions;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::Bytes,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use muster_chat::http;
use muster_protocol::evidence::{Ending, Execution};
use muster_transcript::redact::Redactor;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{Observed, Observer, Tap, Upstream};

const SECRET: &str = "a-secret-of-the-job";

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages?beta=true";

async fn serve(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

async fn tap_to(upstream: &str) -> Tap {
    Tap::open(None, Upstream::new(upstream).unwrap()).await.unwrap()
}

fn observer() -> Observer {
    Observer::new(Redactor::new([SECRET.to_owned()]))
}

fn client(tap: &Tap) -> reqwest::Client {
    http::client(&http::base_url(&tap.url()).unwrap()).unwrap()
}

/// A string stands as it is, and anything else as JSON.
fn events(events: impl IntoIterator<Item = Value>) -> Response {
    let data = |event: Value| event.as_str().map_or_else(|| event.to_string(), str::to_owned);
    let body = String::from_iter(events.into_iter().map(|it| format!("data: {}\n\n", data(it))));
    ([(CONTENT_TYPE, "text/event-stream")], body).into_response()
}

/// Sends each request to `route`, and has the server give the answer beside it.
async fn play<B: Into<Vec<u8>>>(
    observer: Observer,
    route: &str,
    calls: impl IntoIterator<Item = (B, Response)>,
) -> (Observer, Option<Observed>) {
    let next = Arc::new(Mutex::new(None::<Response>));
    let answer = next.clone();
    let routes = Router::new().fallback(async move |_: Bytes| answer.lock().take().unwrap());
    let tap = tap_to(&serve(routes).await).await;
    let (recording, client) = (tap.record(observer), client(&tap));
    for (request, response) in calls {
        *next.lock() = Some(response);
        let response = client.post(tap.url() + route).body(request.into()).send().await.unwrap();
        response.bytes().await.unwrap();
    }
    recording.finish().await.unwrap()
}

async fn observe(route: &str, answers: impl IntoIterator<Item = Response>) -> Observed {
    play(observer(), route, answers.into_iter().map(|answer| ("{}", answer))).await.1.unwrap()
}

fn failed() -> Ending {
    Ending::Failed { reason: "the agent gave up".to_owned() }
}

/// In a word or a line, what becomes of an action of so many seconds.
fn verdict(blame: &crate::Blame, ending: Ending, seconds: u64) -> String {
    let mut action =
        Execution { ending, duration: Duration::from_secs(seconds), ..Execution::default() };
    match (blame.settle(&mut action), action.ending) {
        (_, Ending::Error { reason }) => {
            format!("error: {}", reason.splitn(6, ' ').last().unwrap())
        }
        (Some(refusal), _) => format!("refused: {refusal}"),
        (None, Ending::Failed { .. }) => "failed".to_owned(),
        (None, Ending::Completed) => "completed".to_owned(),
    }
}
