//! One streamed chat completion from OpenClaw's gateway.

use muster_chat::http;
use reqwest::{Method, Response, StatusCode};
use serde_json::{Value, json};

use crate::agents::{
    completion::{Completion, Cut},
    server::Server,
};

const ROUTE: &str = "/v1/chat/completions";
const READY_ROUTE: &str = "/readyz";
const SESSION_HEADER: &str = "x-openclaw-session-key";
const MAX_REFUSAL_BYTES: usize = 64 << 10;

pub enum GatewayError {
    /// The gateway did not take the prompt.
    NotBegun(String),
    /// The stream stopped short.
    Broken(String),
    /// An error that the gateway sent in the stream, in its own words.
    Reported(String),
}

pub async fn ask(
    gateway: &Server,
    agent_id: &str,
    session_key: &str,
    prompt: &str,
    completion: &mut Completion,
) -> Result<(), GatewayError> {
    let body = json!({
        "model": format!("openclaw/{agent_id}"),
        "stream": true,
        "messages": [{"role": "user", "content": prompt}],
    });
    let request = gateway.request(Method::POST, ROUTE).header(SESSION_HEADER, session_key);
    let response = request.json(&body).send().await.map_err(|error| {
        GatewayError::NotBegun(format!(
            "OpenClaw's gateway at {} cannot be reached: {}; start it, or correct the agent's url",
            gateway.base,
            http::root_cause(&error),
        ))
    })?;
    if !response.status().is_success() {
        return Err(GatewayError::NotBegun(refusal(response).await));
    }
    // The gateway sends nothing while the model or a tool is at work.
    completion.follow(response, None).await.map_err(|cut| match cut {
        Cut::Reported(words) => GatewayError::Reported(words),
        Cut::Broken(cause) => GatewayError::Broken(format!(
            "the stream from OpenClaw's gateway broke off: {cause}; see the gateway's log"
        )),
    })
}

/// An error is the reason why it could not take a prompt yet.
pub async fn probe(gateway: &Server) -> Result<(), String> {
    gateway.get(READY_ROUTE).await?.check_alive()
}

async fn refusal(response: Response) -> String {
    let status = response.status();
    let body = http::body(response, MAX_REFUSAL_BYTES).await.unwrap_or_default();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let detail = body["error"]["message"].as_str().map(|it| format!(" ({it})")).unwrap_or_default();
    let remedy = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            "give the agent a token_env whose variable holds OpenClaw's gateway.auth.token"
        }
        StatusCode::NOT_FOUND => {
            "check the agent's url, and that OpenClaw's config has \
             gateway.http.endpoints.chatCompletions.enabled"
        }
        StatusCode::BAD_REQUEST => "check the agent's agent_id",
        _ => "see the gateway's log",
    };
    format!("OpenClaw's gateway answered {status}{detail}; {remedy}")
}
