//! The `Target` domain: browser contexts, their tabs, and the sessions that drive those.

use serde::{Deserialize, Serialize};

use super::{command::command, page::FrameId};

#[derive(Serialize, Deserialize)]
pub(crate) struct ContextId(String);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SessionId(String);

#[derive(Serialize, Deserialize)]
pub(crate) struct TargetId(String);

impl TargetId {
    /// A tab's main frame has the tab's own id.
    pub fn main_frame(&self) -> FrameId {
        FrameId(self.0.clone())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreateBrowserContext {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_server: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_bypass_list: Option<String>,
}
command!(CreateBrowserContext, "Target.createBrowserContext" -> CreatedContext);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreatedContext {
    pub browser_context_id: ContextId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DisposeBrowserContext<'a> {
    pub browser_context_id: &'a ContextId,
}
command!(DisposeBrowserContext<'_>, "Target.disposeBrowserContext");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreateTarget<'a> {
    pub url: &'a str,
    pub browser_context_id: &'a ContextId,
}
command!(CreateTarget<'_>, "Target.createTarget" -> CreatedTarget);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreatedTarget {
    pub target_id: TargetId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CloseTarget {
    pub target_id: TargetId,
}
command!(CloseTarget, "Target.closeTarget");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AttachToTarget {
    pub target_id: TargetId,
    /// Whether the session's messages use the connection itself, marked with its id.
    pub flatten: bool,
}
command!(AttachToTarget, "Target.attachToTarget" -> Attachment);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attachment {
    pub session_id: SessionId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SetAutoAttach {
    pub auto_attach: bool,
    pub wait_for_debugger_on_start: bool,
    pub flatten: bool,
    pub filter: &'static [Filter],
}
command!(SetAutoAttach, "Target.setAutoAttach");

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Filter {
    Page,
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
