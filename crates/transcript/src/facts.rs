//! What the fields of a result say, beyond whether the call failed.

use serde::Deserialize;

use crate::{excerpt::excerpt, json::Json};

/// The status that Muster logs for a result that it saw only as text.
pub const UNTOLD_STATUS: &str = "untold";

/// Statuses that say no more than [`CallResult`](crate::CallResult) does.
const PLAIN_STATUSES: [&str; 8] =
    ["completed", "succeeded", "passed", "ok", "failed", "error", "running", UNTOLD_STATUS];

/// What decides anything is read from a result's `details`, never from its text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Of a command that failed.
    pub exit_code: Option<i64>,
    /// The result's `errorCode`, such as `invalid_request`; else that of its last step, such as
    /// `no_match`; else a telling status, such as `incomplete` or `blocked`.
    pub code: Option<String>,
    /// An inspected page threw exceptions.
    pub page_errors: bool,
    /// An inspected page that had to be self-contained reached for something outside its site.
    pub blocked_requests: bool,
    /// The result is the receipt of a process that has not ended.
    pub running: bool,
    /// The start of the reason as it was logged, where a terminal shows it otherwise. Signatures
    /// are made of this.
    pub raw_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Details<'a> {
    #[serde(borrow)]
    pub status: Json<'a>,
    pub exit_code: Json<'a>,
    pub error: Json<'a>,
    pub tool: Json<'a>,
    pub result: Json<'a>,
    error_code: Json<'a>,
    steps: Json<'a>,
    page_errors: Json<'a>,
    blocked_requests: Json<'a>,
    self_contained: Json<'a>,
    session_id: Json<'a>,
}

impl Facts {
    pub(crate) const NONE: &Self = &Self {
        exit_code: None,
        code: None,
        page_errors: false,
        blocked_requests: false,
        running: false,
        raw_reason: None,
    };

    pub(crate) fn exited(code: i64) -> Self {
        Self { exit_code: (code != 0).then_some(code), ..Self::default() }
    }
}

impl Details<'_> {
    pub fn failing_exit_code(&self) -> Option<i64> {
        self.exit_code.parse().filter(|&code| code != 0)
    }

    pub fn facts(&self) -> Facts {
        let has_items = |list: Json| list.parse::<Vec<Json>>().is_some_and(|all| !all.is_empty());
        let code = (self.error_code.parse::<&str>())
            .or_else(|| self.steps.objects::<Details>().last()?.error_code.parse())
            .or_else(|| self.status.parse().filter(|status| !PLAIN_STATUSES.contains(status)));
        Facts {
            exit_code: self.failing_exit_code(),
            code: code.map(excerpt),
            page_errors: has_items(self.page_errors)
                || self.page_errors.fields(["count"]).is_some_and(|[errors]| errors.count() > 0),
            blocked_requests: has_items(self.blocked_requests)
                && self.self_contained.parse() != Some(false),
            running: self.status.is("running") && self.session_id.is_present(),
            raw_reason: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_fact_comes_from_its_field() {
        let coded = |code: &str| Facts { code: Some(code.into()), ..Facts::default() };
        let steps = json!([{"status": "passed"}, {"status": "failed", "errorCode": "no_match"}]);
        for (details, facts) in [
            (json!({"status": "completed", "exitCode": 0}), Facts::default()),
            (json!({"status": "completed", "exitCode": 2}), Facts::exited(2)),
            (json!({"status": "failed", "errorCode": "invalid_request"}), coded("invalid_request")),
            (json!({"status": "incomplete", "steps": [{}]}), coded("incomplete")),
            (json!({"status": "failed", "steps": steps, "blockedRequests": []}), coded("no_match")),
            (json!({"pageErrors": {"count": 0}}), Facts::default()),
            (json!({"pageErrors": {"count": 1}}), Facts { page_errors: true, ..Facts::default() }),
            (json!({"blockedRequests": [1]}), Facts { blocked_requests: true, ..Facts::default() }),
            (json!({"blockedRequests": [1], "selfContained": false}), Facts::default()),
            (json!({"status": "running"}), Facts::default()),
            (
                json!({"status": "running", "sessionId": "calm-reef"}),
                Facts { running: true, ..Facts::default() },
            ),
            (json!(["failed", 1]), Facts::default()),
        ] {
            let details = details.to_string();
            let read: Details = Json::of(&details).object().unwrap_or_default();
            assert_eq!(read.facts(), facts, "{details}");
        }
    }
}
