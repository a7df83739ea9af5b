//! Puts a failed receipt into words.

use muster_protocol::browser::Action;

use crate::{Receipt, Status};

/// The most characters kept of any text that a page or the browser supplies.
const MAX_EXCERPT_CHARS: usize = 200;

impl Receipt {
    /// `None` for a pass. Otherwise a clause that a person can act on, starting in lower case.
    pub fn failure(&self) -> Option<String> {
        self.reason.clone().or_else(|| self.failed_step()).or_else(|| self.blocked())
    }

    fn failed_step(&self) -> Option<String> {
        let (step, earlier) = self.steps.split_last()?;
        if step.status == Status::Passed {
            return None;
        }

        let expected = match step.action {
            Action::AssertVisible => "visible",
            Action::AssertHidden => "hidden",
            Action::Click => "clickable",
        };
        let when = match earlier.iter().filter(|step| step.action == Action::Click).count() {
            0 => "",
            1 => " after the click",
            _ => " after the clicks",
        };
        let mut clause =
            format!("step {} expected {} to be {expected}{when}", step.index + 1, step.locator);
        if let Some(reason) = &step.reason {
            clause += &format!(", but {reason}");
        }
        if let Some(cause) = self.thrown().or_else(|| self.blocked()) {
            clause += &format!(" ({cause})");
        }
        Some(clause)
    }

    fn thrown(&self) -> Option<String> {
        Some(format!("the page threw {}", self.page_errors.as_ref()?.messages.first()?))
    }

    fn blocked(&self) -> Option<String> {
        let (first, others) = self.blocked_requests.split_first()?;
        let more = match others.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        Some(format!("the page may use only its own files, and was refused {first}{more}"))
    }
}

/// The start of `text`, without the control characters that a terminal would obey.
pub(crate) fn excerpt(text: &str) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut kept: String = chars.by_ref().take(MAX_EXCERPT_CHARS).collect();
    if chars.next().is_some() {
        kept.pop();
        kept.push('…');
    }
    kept
}
