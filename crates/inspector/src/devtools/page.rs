//! The `Page` domain: a tab's documents, dialogs and pictures.

use serde::{Deserialize, Serialize};

use super::command::command;

#[derive(Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct FrameId(pub(super) String);

#[derive(Serialize)]
pub(crate) struct Enable {}
command!(Enable, "Page.enable");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AddScriptToEvaluateOnNewDocument {
    pub source: &'static str,
    /// Without one, it runs in the page's own world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world_name: Option<&'static str>,
}
command!(AddScriptToEvaluateOnNewDocument, "Page.addScriptToEvaluateOnNewDocument");

#[derive(Serialize)]
pub(crate) struct Navigate<'a> {
    pub url: &'a str,
}
command!(Navigate<'_>, "Page.navigate" -> Navigation);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Navigation {
    pub error_text: Option<String>,
    #[serde(default)]
    pub is_download: bool,
}

#[derive(Serialize)]
pub(crate) struct Reload {}
command!(Reload, "Page.reload");

#[derive(Serialize)]
pub(crate) struct CaptureScreenshot {}
command!(CaptureScreenshot, "Page.captureScreenshot" -> Screenshot);

#[derive(Deserialize)]
pub(crate) struct Screenshot {
    /// A PNG in Base64.
    pub data: String,
}

#[derive(Serialize)]
pub(crate) struct HandleJavaScriptDialog {
    pub accept: bool,
}
command!(HandleJavaScriptDialog, "Page.handleJavaScriptDialog");

#[derive(Deserialize)]
pub(super) struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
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
