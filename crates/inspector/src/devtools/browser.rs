//! The `Browser` domain: the process as a whole.

use serde::{Deserialize, Serialize};

use super::{command::command, target::ContextId};

#[derive(Serialize)]
pub(crate) struct GetVersion {}
command!(GetVersion, "Browser.getVersion" -> Version);

#[derive(Deserialize)]
pub(crate) struct Version {
    pub product: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SetDownloadBehavior<'a> {
    pub behavior: DownloadBehavior,
    pub browser_context_id: &'a ContextId,
}
command!(SetDownloadBehavior<'_>, "Browser.setDownloadBehavior");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum DownloadBehavior {
    Deny,
}
