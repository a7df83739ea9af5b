//! The DevTools events that a check acts on.
//!
//! Only the fields in use are parsed. The generated types refuse a whole event over one value that
//! a newer Chromium has added, and a request that is never answered hangs its page.

use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::RequestId,
    page::FrameId,
    target::{SessionId, TargetId},
};
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) enum Event {
    /// A request is waiting for its answer.
    Paused(PausedRequest),
    Sent(SentRequest),
    Answered(AnsweredRequest),
    Ended(EndedRequest),
    /// A WebSocket or a WebTransport, which is never paused.
    Socket(Address),
    Popup(Address),
    Download(Download),
    Navigated(Frame),
    World(World),
    Dialog {
        before_unload: bool,
    },
    Exception(Option<String>),
    /// A new tab is waiting to be let go.
    Attached(NewTab),
    Crashed,
    Detached,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PausedRequest {
    pub request_id: RequestId,
    pub request: Address,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SentRequest {
    pub request_id: String,
    pub request: Address,
    pub frame_id: Option<FrameId>,
    #[serde(rename = "type", default)]
    pub kind: String,
}

#[derive(Deserialize)]
pub(crate) struct AnsweredRequest {
    pub response: Response,
    #[serde(rename = "type")]
    pub kind: String,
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
    pub kind: String,
}

#[derive(Deserialize)]
pub(crate) struct Address {
    pub url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Download {
    pub suggested_filename: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame {
    pub id: FrameId,
    /// Set when the frame shows Chromium's error page instead.
    pub unreachable_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NewTab {
    pub session_id: SessionId,
    pub target_info: TabInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TabInfo {
    pub target_id: TargetId,
    pub opener_id: Option<TargetId>,
}

/// A JavaScript context.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct World {
    pub unique_id: String,
    pub name: String,
    pub aux_data: WorldPlace,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorldPlace {
    pub frame_id: FrameId,
}

#[derive(Deserialize)]
struct Dialog {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Navigated {
    frame: Frame,
}

#[derive(Deserialize)]
struct Created {
    context: World,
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
        Some(match method {
            "Fetch.requestPaused" => Self::Paused(parse(params)?),
            "Network.requestWillBeSent" => Self::Sent(parse(params)?),
            "Network.responseReceived" => Self::Answered(parse(params)?),
            "Network.loadingFinished" | "Network.loadingFailed" => Self::Ended(parse(params)?),
            "Network.webSocketCreated" | "Network.webTransportCreated" => {
                Self::Socket(parse(params)?)
            }
            "Page.windowOpen" => Self::Popup(parse(params)?),
            "Page.downloadWillBegin" => Self::Download(parse(params)?),
            "Page.frameNavigated" => Self::Navigated(parse::<Navigated>(params)?.frame),
            "Page.javascriptDialogOpening" => Self::Dialog {
                before_unload: parse(params).is_some_and(|Dialog { kind }| kind == "beforeunload"),
            },
            "Runtime.executionContextCreated" => Self::World(parse::<Created>(params)?.context),
            "Runtime.exceptionThrown" => Self::Exception(parse(params).and_then(Thrown::text)),
            "Target.attachedToTarget" => Self::Attached(parse(params)?),
            "Inspector.targetCrashed" => Self::Crashed,
            "Inspector.detached" => Self::Detached,
            _ => return None,
        })
    }
}

impl Thrown {
    fn text(self) -> Option<String> {
        let Exception { description, value } = self.exception_details.exception;
        description.or_else(|| value.map(|value| value.to_string()))
    }
}

fn parse<'a, T: Deserialize<'a>>(params: &'a RawValue) -> Option<T> {
    serde_json::from_str(params.get()).ok()
}
