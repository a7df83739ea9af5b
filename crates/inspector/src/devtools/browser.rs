//! The `Browser` domain: the process as a whole.

use serde::Deserialize;
use serde_json::json;

use super::{Command, target::ContextId};

pub(crate) fn version() -> Command<Version> {
    Command::new("Browser.getVersion", json!({}))
}

#[derive(Deserialize)]
pub(crate) struct Version {
    pub product: String,
}

pub(crate) fn deny_downloads(context: &ContextId) -> Command {
    let params = json!({"behavior": "deny", "browserContextId": context});
    Command::new("Browser.setDownloadBehavior", params)
}
