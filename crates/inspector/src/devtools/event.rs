//! The DevTools events that a check acts on.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    fetch::PausedRequest,
    log::Added,
    network::{Address, AnsweredRequest, EndedRequest, SentRequest},
    page::{Dialog, Download, Frame, Navigated},
    runtime::{Created, Thrown, World},
    target::NewTab,
};

pub(crate) enum Event {
    /// A request is waiting for its answer.
    Paused(PausedRequest),
    Sent(SentRequest),
    Answered(AnsweredRequest),
    Ended(EndedRequest),
    /// A WebSocket or a WebTransport, which is never paused.
    Socket(Address),
    /// The address of a file that is not what its `integrity` attribute asks for.
    FailedIntegrity(String),
    Popup(Address),
    Download(Download),
    Navigated(Frame),
    World(World),
    Dialog(Dialog),
    Exception(Option<String>),
    /// A new tab is waiting to be let go.
    Attached(NewTab),
    Crashed,
    Detached,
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
            "Log.entryAdded" => Self::FailedIntegrity(parse::<Added>(params)?.failed_integrity()?),
            "Page.windowOpen" => Self::Popup(parse(params)?),
            "Page.downloadWillBegin" => Self::Download(parse(params)?),
            "Page.frameNavigated" => Self::Navigated(parse::<Navigated>(params)?.frame),
            "Page.javascriptDialogOpening" => Self::Dialog(parse(params)?),
            "Runtime.executionContextCreated" => Self::World(parse::<Created>(params)?.context),
            "Runtime.exceptionThrown" => Self::Exception(parse(params).and_then(Thrown::text)),
            "Target.attachedToTarget" => Self::Attached(parse(params)?),
            "Inspector.targetCrashed" => Self::Crashed,
            "Inspector.detached" => Self::Detached,
            _ => return None,
        })
    }
}

fn parse<'a, T: Deserialize<'a>>(params: &'a RawValue) -> Option<T> {
    serde_json::from_str(params.get()).ok()
}
