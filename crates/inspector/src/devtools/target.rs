//! The `Target` domain: browser contexts, their tabs, and the sessions that drive those.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Command, page::FrameId};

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

/// With a proxy, and the rules for what bypasses it.
pub(crate) fn create_context(proxy: Option<(&str, String)>) -> Command<CreatedContext> {
    let params = match proxy {
        Some((server, bypass)) => json!({"proxyServer": server, "proxyBypassList": bypass}),
        None => json!({}),
    };
    Command::new("Target.createBrowserContext", params)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreatedContext {
    pub browser_context_id: ContextId,
}

pub(crate) fn dispose_context(context: &ContextId) -> Command {
    Command::new("Target.disposeBrowserContext", json!({"browserContextId": context}))
}

pub(crate) fn create_blank(context: &ContextId) -> Command<CreatedTarget> {
    Command::new("Target.createTarget", json!({"url": "about:blank", "browserContextId": context}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CreatedTarget {
    pub target_id: TargetId,
}

pub(crate) fn close(target: &TargetId) -> Command {
    Command::new("Target.closeTarget", json!({"targetId": target}))
}

/// With `flatten`, the session's messages use the connection itself, marked with its id.
pub(crate) fn attach(target: &TargetId) -> Command<Attachment> {
    Command::new("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attachment {
    pub session_id: SessionId,
}

/// Attaches to each new tab, which then waits to be let go.
pub(crate) fn hold_new_tabs() -> Command {
    let params = json!({
        "autoAttach": true,
        "waitForDebuggerOnStart": true,
        "flatten": true,
        "filter": [{"type": "page"}],
    });
    Command::new("Target.setAutoAttach", params)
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
