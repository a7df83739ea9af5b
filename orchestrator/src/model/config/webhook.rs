//! `[webhook]`: where to tell of a verdict that has changed.

use std::env;

use muster_chat::http;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Mistakes, Place, keys::MainFile, web_url};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// The coordinator's variable that holds the address.
    ///
    /// The address is not written in the config, since whoever has it can post there. Notices are
    /// stored, and sent in order. A 408, a 429, a 5xx or no answer within 10 seconds is retried for
    /// a day. After any other refusal the notice is dropped, with a warning. A crash can make one
    /// arrive twice.
    pub url_env: String,
    /// `"json"` or `"slack"`.
    ///
    /// The Slack form is `{"text": "..."}`, with the verdict, the commit, up to ten findings and a
    /// link. No text in it can mention anyone.
    #[serde(default)]
    pub format: WebhookFormat,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
}

impl Webhook {
    /// The error is a clause that does not give the address away.
    pub fn url(&self) -> Result<Url, String> {
        let name = &self.url_env;
        let text = env::var(name).ok().filter(|text| !text.is_empty());
        let text = text.ok_or_else(|| format!("{name} is not set"))?;
        web_url(text.trim()).ok_or_else(|| format!("{name} does not hold an HTTP URL"))
    }
}

pub(super) fn validate(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    if let Some(webhook) = &main.webhook {
        mistakes.require_variable(&webhook.url_env, &file.key("webhook").key("url_env"));
    }
    if let Some(Err(cause)) = main.project.dashboard_url.as_deref().map(http::base_url) {
        let place = file.key("project").key("dashboard_url");
        let remedy = "give the address at which people reach `muster serve`";
        mistakes.add_at(&place, format!("this is not a usable URL: {cause}"), remedy);
    }
}
