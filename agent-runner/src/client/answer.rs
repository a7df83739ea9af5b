//! Reads what came back, which may not be from the coordinator at all.

use muster_chat::http;
use muster_protocol::wire::Refusal;
use reqwest::{Response, StatusCode, header::CONTENT_TYPE};
use serde::de::DeserializeOwned;

use super::retry::Failure;

const MAX_ANSWER_BYTES: usize = 16 << 20;

pub async fn accepted(answer: Response) -> Result<Response, Failure> {
    let status = answer.status();
    if status.is_success() {
        return Ok(answer);
    }
    // The address was good at the start, so this is a proxy that has lost the coordinator for now,
    // or the log-in page of a network that the host has moved to.
    if is_foreign(&answer) && (status.is_redirection() || status == StatusCode::NOT_FOUND) {
        return Err(Failure::Passing(format!("something else answered {status}")));
    }
    let body = http::body(answer, MAX_ANSWER_BYTES).await.unwrap_or_default();
    let message = serde_json::from_slice::<Refusal>(&body)
        .map_or_else(|_| format!("the answer was {status}"), |refusal| refusal.error.message);
    Err(Failure::answered(status, message))
}

/// The coordinator words each refusal, and the runner's identity, in JSON.
pub fn is_foreign(answer: &Response) -> bool {
    let kind = answer.headers().get(CONTENT_TYPE);
    kind.is_none_or(|kind| !kind.as_bytes().starts_with(b"application/json"))
}

pub async fn json<T: DeserializeOwned>(answer: Response) -> Result<T, Failure> {
    serde_json::from_slice(&http::body(answer, MAX_ANSWER_BYTES).await?).map_err(|error| {
        Failure::local(format!("the answer is not in Muster's protocol ({error})"))
    })
}
