//! The `Network` domain: what becomes of each request.

use serde::Deserialize;

use super::page::FrameId;

/// What a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub(crate) enum Resource {
    Document,
    Script,
    Stylesheet,
    #[serde(alias = "XHR")]
    Fetch,
    Font,
    Image,
    WebSocket,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SentRequest {
    pub request_id: String,
    pub request: Address,
    pub frame_id: Option<FrameId>,
    #[serde(rename = "type", default)]
    pub kind: Resource,
}

#[derive(Deserialize)]
pub(crate) struct AnsweredRequest {
    pub response: Response,
    #[serde(rename = "type")]
    pub kind: Resource,
}

#[derive(Deserialize)]
pub(crate) struct Response {
    pub status: u16,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EndedRequest {
    pub request_id: String,
    pub error_text: Option<String>,
    #[serde(rename = "type", default)]
    pub kind: Resource,
}

#[derive(Deserialize)]
pub(crate) struct Address {
    pub url: String,
}
