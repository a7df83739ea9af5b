//! The record of an inspection. Its JSON is that of an ODS preview inspection, plus `reason`.

use muster_protocol::{
    Digest,
    browser::{Action, Locator, Plan, Viewport},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{check::PAGE_TIMEOUT, site::Site, watch::MAX_PAGE_LOADS};

const SCHEMA_VERSION: u32 = 1;
const KIND: &str = "ods-pixel-preview-inspection";
const SCOPE: &str = "These steps, on this snapshot, at this viewport.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    schema_version: u32,
    kind: &'static str,
    /// A pass needs every step passed and nothing blocked.
    pub status: Status,
    /// Set when the inspection as a whole went wrong, rather than one of its steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorCode>,
    /// The error code in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub site_id: String,
    pub sha256: Digest,
    pub plan_sha256: Digest,
    pub viewport: Viewport,
    /// Up to and including the first that failed.
    pub steps: Vec<StepReceipt>,
    pub diagnostics: Diagnostics,
    /// The addresses outside its snapshot that the page asked for, and those of its popups.
    pub blocked_requests: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_errors: Option<PageErrors>,
    scope: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidRequest,
    Timeout,
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepReceipt {
    /// From 0.
    pub index: usize,
    pub action: Action,
    pub locator: Locator,
    /// Absent when the selector is invalid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Measurement>,
    /// For a click, the same locator measured again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Measurement>,
    pub stable: bool,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<StepErrorCode>,
    /// What was found instead, such as "it has display: none".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// In the order in which they are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepErrorCode {
    InvalidSelector,
    NoMatch,
    SelectorNotUnique,
    Unstable,
    ClickFailed,
    VisibilityMismatch,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measurement {
    /// How many elements the locator matched.
    pub count: usize,
    /// Present when it matched exactly one.
    #[serde(flatten)]
    pub element: Option<ElementState>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ElementState {
    /// Rendered, not transparent, and with some area. It may still be covered or off screen.
    pub visible: bool,
    pub display: String,
    pub visibility: String,
    pub opacity: String,
    pub hidden: bool,
    pub hidden_until_found: bool,
    pub rect_count: usize,
}

/// Counted when the page has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostics {
    /// Elements whose `hidden` attribute a style overrides.
    pub rendered_hidden_attribute_count: usize,
    pub hidden_until_found_count: usize,
}

/// Uncaught exceptions. They do not fail an inspection, but often explain why it failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PageErrors {
    pub count: usize,
    /// The first few distinct ones.
    pub messages: Vec<String>,
}

/// What ended an inspection without any step failing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the plan is not valid: {0}")]
    InvalidPlan(String),
    #[error(
        "the page did not load within {} seconds; look for a script that never ends",
        PAGE_TIMEOUT.as_secs()
    )]
    NeverLoaded,
    #[error(
        "the page stopped responding for {} seconds in step {}; look for a script that never ends",
        PAGE_TIMEOUT.as_secs(),
        index + 1
    )]
    Hung { index: usize },
    #[error("the page keeps reloading: it loaded more than {MAX_PAGE_LOADS} times")]
    ReloadLoop,
    #[error("the page crashed its tab; look for a script that uses more and more memory")]
    Crashed,
    #[error("the page could not be measured: {0}")]
    Unmeasurable(String),
}

impl Receipt {
    pub const MAX_BLOCKED_REQUESTS: usize = 32;

    pub(crate) fn new(site: &Site, plan: &Plan) -> Self {
        let mut request = json!({
            "schemaVersion": SCHEMA_VERSION,
            "action": "inspect",
            "siteId": site.id,
            "sha256": site.digest,
            "viewport": plan.viewport,
            "steps": plan.steps,
        });
        request.sort_all_objects();

        Self {
            schema_version: SCHEMA_VERSION,
            kind: KIND,
            status: Status::Failed,
            error_code: None,
            reason: None,
            site_id: site.id.clone(),
            sha256: site.digest,
            plan_sha256: Digest::of(request.to_string()),
            viewport: plan.viewport,
            steps: Vec::new(),
            diagnostics: Diagnostics::default(),
            blocked_requests: Vec::new(),
            page_errors: None,
            scope: SCOPE,
        }
    }

    pub(crate) fn conclude(&mut self, fault: Option<Fault>) {
        self.error_code = fault.as_ref().map(Fault::code);
        self.reason = fault.as_ref().map(Fault::to_string);
        self.status = if self.failure().is_some() { Status::Failed } else { Status::Passed };
    }
}

impl PageErrors {
    pub const MAX_COUNT: usize = 1000;
    pub const MAX_MESSAGES: usize = 3;

    pub(crate) fn add(&mut self, message: &str) {
        self.count = Self::MAX_COUNT.min(self.count + 1);
        if self.messages.len() < Self::MAX_MESSAGES && !self.messages.iter().any(|m| m == message) {
            self.messages.push(message.to_owned());
        }
    }
}

impl Fault {
    fn code(&self) -> ErrorCode {
        match self {
            Self::InvalidPlan(_) => ErrorCode::InvalidRequest,
            Self::NeverLoaded | Self::Hung { .. } | Self::ReloadLoop => ErrorCode::Timeout,
            Self::Crashed | Self::Unmeasurable(_) => ErrorCode::Unavailable,
        }
    }
}
