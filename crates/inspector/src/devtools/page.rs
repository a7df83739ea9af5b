//! The `Page` domain: a tab's documents, dialogs and pictures.

use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::Command;

#[derive(Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct FrameId(pub(super) String);

/// It runs in each new document: in this `world`, or else in the page's own.
pub(crate) fn add_script(source: &str, world: Option<&str>) -> Command {
    let params = match world {
        Some(world) => json!({"source": source, "worldName": world}),
        None => json!({"source": source}),
    };
    Command::new("Page.addScriptToEvaluateOnNewDocument", params)
}

pub(crate) fn navigate(url: &str) -> Command<Navigation> {
    Command::new("Page.navigate", json!({"url": url}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Navigation {
    pub error_text: Option<String>,
    #[serde(default)]
    pub is_download: bool,
}

pub(crate) fn reload() -> Command {
    Command::new("Page.reload", json!({}))
}

pub(crate) fn screenshot() -> Command<Screenshot> {
    Command::new("Page.captureScreenshot", json!({}))
}

#[derive(Deserialize)]
pub(crate) struct Screenshot {
    /// A PNG in Base64.
    pub data: String,
}

pub(crate) fn close_dialog(accept: bool) -> Command {
    Command::new("Page.handleJavaScriptDialog", json!({"accept": accept}))
}

#[derive(Deserialize)]
pub(crate) struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    /// Unparsed, since it may hold half a surrogate pair, and the dialog must be answered all the same.
    message: Box<RawValue>,
}

impl Dialog {
    pub fn message(&self) -> String {
        serde_json::from_str(self.message.get()).unwrap_or_else(|_| self.message.get().to_owned())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Download {
    pub suggested_filename: String,
}

#[derive(Deserialize)]
pub(super) struct Navigated {
    pub frame: Frame,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame {
    pub id: FrameId,
    /// Set when the frame shows Chromium's error page instead.
    pub unreachable_url: Option<String>,
}
