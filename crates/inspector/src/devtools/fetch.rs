//! The `Fetch` domain: requests that are held until they are answered.

use serde::{Deserialize, Serialize};

use super::{command::command, network::Address};

/// Not the id that the `Network` domain has for the same request.
#[derive(Serialize, Deserialize)]
pub(crate) struct RequestId(String);

#[derive(Serialize)]
pub(crate) struct Enable {}
command!(Enable, "Fetch.enable");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContinueRequest {
    pub request_id: RequestId,
}
command!(ContinueRequest, "Fetch.continueRequest");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FailRequest {
    pub request_id: RequestId,
    pub error_reason: ErrorReason,
}
command!(FailRequest, "Fetch.failRequest");

#[derive(Serialize)]
pub(crate) enum ErrorReason {
    Aborted,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FulfillRequest<'a> {
    pub request_id: RequestId,
    pub response_code: u16,
    pub response_headers: &'a [Header<'a>],
    /// In Base64.
    pub body: String,
}
command!(FulfillRequest<'_>, "Fetch.fulfillRequest");

#[derive(Serialize)]
pub(crate) struct Header<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PausedRequest {
    pub request_id: RequestId,
    pub request: Address,
}
