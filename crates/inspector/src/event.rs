//! The DevTools events that a check acts on.
//!
//! Only the fields in use are parsed. The generated types refuse a whole event over one value that
//! a newer Chromium has added, and a request that is never answered hangs its page.

use chromiumoxide_cdp::cdp::browser_protocol::{fetch::RequestId, page::FrameId};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::explain::excerpt;

#[derive(Debug)]
pub(crate) enum Event {
    /// A request is waiting for its answer.
    Paused(PausedRequest),
    /// The page tried to reach an address. This also covers WebSockets, which are never paused.
    Reached {
        url: String,
    },
    Popup {
        url: String,
    },
    Dialog,
    Exception {
        message: String,
    },
    Crashed,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PausedRequest {
    pub request_id: RequestId,
    pub request: Address,
    frame_id: Option<FrameId>,
    resource_type: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Address {
    pub url: String,
}

#[derive(Deserialize)]
struct Sent {
    request: Address,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thrown {
    exception_details: ExceptionDetails,
}

#[derive(Deserialize)]
struct ExceptionDetails {
    exception: Exception,
}

#[derive(Deserialize)]
struct Exception {
    /// For an `Error`, its message and then its stack.
    description: Option<String>,
    value: Option<serde_json::Value>,
}

impl Event {
    pub fn parse(method: &str, params: &RawValue) -> Option<Self> {
        let address = || parse::<Address>(params).map(|address| address.url);
        Some(match method {
            "Fetch.requestPaused" => Self::Paused(parse(params)?),
            "Network.requestWillBeSent" => {
                Self::Reached { url: parse::<Sent>(params)?.request.url }
            }
            "Network.webSocketCreated" => Self::Reached { url: address()? },
            "Page.windowOpen" => Self::Popup { url: address()? },
            "Page.javascriptDialogOpening" => Self::Dialog,
            "Runtime.exceptionThrown" => {
                let message = parse(params).and_then(Thrown::message);
                Self::Exception { message: message.unwrap_or_else(|| "an exception".to_owned()) }
            }
            "Inspector.targetCrashed" => Self::Crashed,
            _ => return None,
        })
    }
}

impl PausedRequest {
    pub fn navigates(&self, frame: &FrameId) -> bool {
        self.resource_type == "Document" && self.frame_id.as_ref() == Some(frame)
    }
}

impl Thrown {
    fn message(self) -> Option<String> {
        let Exception { description, value } = self.exception_details.exception;
        let text = description.or_else(|| value.map(|value| value.to_string()))?;
        text.lines().next().map(excerpt)
    }
}

fn parse<'a, T: Deserialize<'a>>(params: &'a RawValue) -> Option<T> {
    serde_json::from_str(params.get()).ok()
}
