//! The `Fetch` domain: requests that are held until they are answered.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Command, network::Resource};

/// Not the id that the `Network` domain has for the same request.
#[derive(Serialize, Deserialize)]
pub(crate) struct RequestId(String);

pub(crate) fn pass_on(request: RequestId) -> Command {
    Command::new("Fetch.continueRequest", json!({"requestId": request}))
}

/// Any other reason would replace a page that navigates away with an error page.
pub(crate) fn abort(request: RequestId) -> Command {
    Command::new("Fetch.failRequest", json!({"requestId": request, "errorReason": "Aborted"}))
}

pub(crate) fn fulfil(
    request: RequestId,
    status: u16,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Command {
    let header = |(name, value): &(&str, &str)| json!({"name": name, "value": value});
    let params = json!({
        "requestId": request,
        "responseCode": status,
        "responseHeaders": headers.iter().map(header).collect::<Vec<_>>(),
        "body": BASE64_STANDARD.encode(body),
    });
    Command::new("Fetch.fulfillRequest", params)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PausedRequest {
    pub request_id: RequestId,
    pub request: Request,
    pub resource_type: Resource,
}

#[derive(Deserialize)]
pub(crate) struct Request {
    pub url: String,
    headers: HashMap<String, String>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| &**it)
    }
}
