//! The record of an inspection. Its JSON is that of an ODS preview inspection, plus `reason`.

mod page;
mod requests;
mod step;

use muster_protocol::{
    Digest,
    browser::{Plan, Viewport},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::{
    page::{Control, Controls, Diagnostics, Dialog, PageErrors},
    requests::Requests,
    step::{BlindSpot, BlindSpotKind, ElementState, Measurement, StepErrorCode, StepReceipt},
};
use crate::{
    Fault,
    site::{Origin, Outside, SiteSource},
};

const SCHEMA_VERSION: u32 = 1;
const KIND: &str = "ods-pixel-preview-inspection";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    schema_version: u32,
    kind: String,
    /// A pass needs every step passed, the page still at its site, and if it must be
    /// self-contained, nothing blocked.
    pub status: Status,
    /// Set when the inspection as a whole went wrong, rather than one of its steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorCode>,
    /// The error code in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A snapshot has `site_id` and `sha256`; a site at a URL has `url` instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub plan_sha256: Digest,
    pub viewport: Viewport,
    /// Up to and including the first that failed.
    pub steps: Vec<StepReceipt>,
    pub diagnostics: Diagnostics,
    /// Whether the page had to do without anything outside its site. Once, every page had to.
    #[serde(default = "was_always_so")]
    pub self_contained: bool,
    #[serde(flatten)]
    pub requests: Requests,
    /// In the order in which they opened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<Dialog>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_errors: Option<PageErrors>,
    /// Absent if the page never loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controls: Option<Controls>,
    /// Whether details were left out to keep within [`Self::MAX_BYTES`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    scope: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// Only in an [`AdvisedReceipt`](crate::advice::AdvisedReceipt): its steps passed, and proved too little.
    Incomplete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidRequest,
    SetupFailed,
    Timeout,
    /// The page lost its tab, or could not be measured.
    Unavailable,
    /// Its server gave no page, which says nothing of the page itself.
    Unreachable,
    /// Only in an [`AdvisedReceipt`](crate::advice::AdvisedReceipt): what was sought may be in a
    /// [`BlindSpot`], so nothing is known of the page.
    CannotLook,
}

fn was_always_so() -> bool {
    true
}

impl Receipt {
    /// As compact JSON.
    pub const MAX_BYTES: usize = 32 << 10;

    pub(crate) fn new(origin: &Origin, plan: &Plan) -> Self {
        let mut request = json!({
            "schemaVersion": SCHEMA_VERSION,
            "action": "inspect",
            "viewport": plan.viewport,
            "steps": plan.steps,
        });
        let (mut site_id, mut sha256, mut url) = (None, None, None);
        let scope = match &origin.home {
            SiteSource::Snapshot(snapshot) => {
                request["siteId"] = json!(site_id.insert(snapshot.site_id()));
                request["sha256"] = json!(sha256.insert(snapshot.digest()));
                "These steps, on this snapshot, at this viewport."
            }
            SiteSource::Server(address) => {
                request["url"] = json!(url.insert(origin.quote_address(address.as_str())));
                "These steps, on what this URL served at the time, at this viewport."
            }
        };
        request.sort_all_objects();

        Self {
            schema_version: SCHEMA_VERSION,
            kind: KIND.into(),
            status: Status::Failed,
            error_code: None,
            reason: None,
            site_id,
            sha256,
            url,
            plan_sha256: Digest::of(request.to_string()),
            viewport: plan.viewport,
            steps: Vec::new(),
            diagnostics: Diagnostics::default(),
            self_contained: matches!(origin.outside, Outside::Forbidden),
            requests: Requests::default(),
            dialogs: Vec::new(),
            page_errors: None,
            controls: None,
            truncated: false,
            scope: scope.into(),
        }
    }

    pub(crate) fn conclude(&mut self, fault: Option<&Fault>) {
        self.error_code = fault.map(Fault::code);
        self.reason = fault.map(Fault::to_string);
        self.status = if self.failure().is_some() { Status::Failed } else { Status::Passed };
        self.truncated = self.dialogs.len() > Dialog::MAX_LISTED;
        self.dialogs.truncate(Dialog::MAX_LISTED);
        while self.size() > Self::MAX_BYTES && self.shed() {
            self.truncated = true;
        }
    }

    fn size(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len())
    }

    /// Drops the least telling detail. What decides the status stays, and the limits on a plan
    /// leave room for that.
    fn shed(&mut self) -> bool {
        if self.controls.as_mut().and_then(|controls| controls.items.pop()).is_some() {
            return true;
        }
        if self.requests.shed() || self.dialogs.pop().is_some() {
            return true;
        }
        let mut passed = self.steps.iter_mut().filter(|step| step.passed());
        passed.any(|step| step.after.take().or_else(|| step.before.take()).is_some())
    }
}
