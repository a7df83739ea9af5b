//! What a browser check left, read back from its stored JSON.

use muster_inspector::Measurement;
use muster_protocol::browser::{Locator, Viewport};
use serde::Deserialize;
use serde_json::Value;

use crate::model::grade::{CheckResult, Screenshot};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Receipt {
    pub viewport: Option<Viewport>,
    pub steps: Vec<Step>,
    pub blocked_requests: Vec<String>,
    pub page_errors: PageErrors,
    pub next: Option<Next>,
}

#[derive(Default, Deserialize)]
pub(super) struct PageErrors {
    pub messages: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Step {
    pub action: String,
    pub locator: Option<Locator>,
    /// Whichever of these its action takes.
    #[serde(alias = "expectedText", alias = "key", alias = "width")]
    pub value: Option<Value>,
    pub status: String,
    pub error_code: Option<String>,
    pub reason: Option<String>,
    before: Option<Measurement>,
    after: Option<Measurement>,
}

#[derive(Deserialize)]
pub(super) struct Next {
    pub kind: String,
    pub text: String,
    pub plan: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Journey {
    pub iterations: usize,
    pub reviews: Vec<Review>,
}

#[derive(Deserialize)]
pub(super) struct Review {
    pub decision: String,
    pub reason: String,
    pub guidance: Option<String>,
    pub rejected: Option<String>,
}

impl CheckResult {
    pub(super) fn receipt(&self) -> Option<Receipt> {
        Receipt::deserialize(self.attachments.receipt.as_ref()?).ok()
    }

    pub(super) fn journey(&self) -> Option<Journey> {
        Journey::deserialize(self.attachments.journey.as_ref()?).ok()
    }
}

impl Step {
    /// Such as "1 match, hidden (display: none)", and for a click the same afterwards.
    pub fn measured(&self) -> String {
        let describe = |Measurement { count, element }: &Measurement| match element {
            None => format!("{count} matches"),
            Some(it) => format!(
                "1 match, {} (display: {}; visibility: {}; opacity: {})",
                if it.visible { "visible" } else { "hidden" },
                it.display,
                it.visibility,
                it.opacity,
            ),
        };
        let after = self.after.as_ref().filter(|_| self.after != self.before);
        self.before.iter().chain(after).map(describe).collect::<Vec<_>>().join(", and then ")
    }
}

impl Screenshot {
    pub(super) fn caption(&self, number: usize) -> String {
        use muster_inspector::Moment::{After, Before, End};
        match (self.moment, self.step.map(|index| index + 1)) {
            (Some(Before), Some(step)) => format!("Before step {step}"),
            (Some(After), Some(step)) => format!("After step {step}"),
            (Some(End), _) => "At the end".to_owned(),
            _ => format!("Screen {number}"),
        }
    }
}
