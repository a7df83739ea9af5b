//! Puts a failed receipt into words.

use muster_protocol::{
    browser::{Action, Step},
    prose::{clip, printable},
};

use crate::{ErrorCode, Receipt, StepReceipt};

/// The most characters kept of any text that a page or the browser supplies.
const MAX_EXCERPT_CHARS: usize = 200;

impl Receipt {
    /// `None` for a pass. Otherwise a clause that a person can act on, starting in lower case.
    pub fn failure(&self) -> Option<String> {
        let failure = match self.error_code {
            Some(ErrorCode::InvalidRequest | ErrorCode::Unreachable) => return self.reason.clone(),
            _ => self.reason.clone().or_else(|| self.failed_step()),
        };
        let explained = failure.map(|failure| self.requests.explaining(failure));
        explained
            .or_else(|| self.blocked().filter(|_| self.self_contained))
            .or_else(|| self.requests.departure())
    }

    fn failed_step(&self) -> Option<String> {
        let (step, earlier) = self.steps.split_last()?;
        let when = match earlier.iter().filter(|step| step.action() == Action::Click).count() {
            0 => "",
            1 => " after the click",
            _ => " after the clicks",
        };
        let mut clause = step.failure_when(when)?;
        let blocked = || self.blocked().filter(|_| !self.requests.may_be_at_fault());
        if let Some(cause) = self.thrown().or_else(|| self.requests.departure()).or_else(blocked) {
            clause += &format!(" ({cause})");
        }
        Some(clause)
    }

    fn thrown(&self) -> Option<String> {
        Some(format!("the page threw {}", self.page_errors.as_ref()?.messages.first()?))
    }

    fn blocked(&self) -> Option<String> {
        let (first, others) = self.requests.blocked_requests.split_first()?;
        let rule = match (self.self_contained, &self.url) {
            (false, _) => "",
            (true, Some(_)) => "may use only its own origin, and ",
            (true, None) => "may use only its own files, and ",
        };
        Some(format!("the page {rule}was refused {}", and_more(first, others.len())))
    }
}

impl StepReceipt {
    /// `None` for a pass. Otherwise "step 2 expected ..., but ...".
    pub fn failure(&self) -> Option<String> {
        self.failure_when("")
    }

    fn failure_when(&self, when: &str) -> Option<String> {
        let (number, reason) = (self.index + 1, self.reason.as_ref()?);
        let doubt =
            self.blind_spot.as_ref().map(|spot| format!(", and {spot}")).unwrap_or_default();
        Some(format!(
            "step {number} expected {}{when}, but {reason}{doubt}",
            expectation(&self.step)
        ))
    }
}

/// The value of a `fill` is left out, since it may be a password.
fn expectation(step: &Step) -> String {
    match step {
        Step::AssertVisible { locator } => format!("{locator} to be visible"),
        Step::AssertHidden { locator } => format!("{locator} to be hidden"),
        Step::Click { locator } => format!("{locator} to be clickable"),
        Step::AssertText { locator, expected_text } => {
            format!("{locator} to read {:?}", excerpt(expected_text))
        }
        Step::AssertTitle { expected_text } => {
            format!("the title to be {:?}", excerpt(expected_text))
        }
        Step::Fill { locator, .. } => format!("{locator} to take the value"),
        Step::SelectOption { locator, value } => {
            format!("{locator} to offer {:?}", excerpt(value))
        }
        Step::Press { locator: Some(locator), key } => format!("{locator} to take the key {key}"),
        Step::Press { locator: None, key } => format!("the page to take the key {key}"),
        Step::Reload => "the page to reload".to_owned(),
        Step::AssertNoOverflow { width: Some(width) } => format!("the page to fit in {width} px"),
        Step::AssertNoOverflow { width: None } => "the page to fit its viewport's width".to_owned(),
    }
}

pub(crate) fn leaving_for(address: &str) -> String {
    format!("the page tried to leave for {address}, which is outside its site")
}

pub(crate) fn and_more(first: &str, others: usize) -> String {
    if others == 0 { first.to_owned() } else { format!("{first} and {others} more") }
}

/// The start of `text`, without the control characters that a terminal would obey. Unlike
/// `prose::excerpt` it keeps runs of spaces, which may be all that sets two texts apart.
pub(crate) fn excerpt(text: &str) -> String {
    let chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { printable(c) });
    clip(chars, MAX_EXCERPT_CHARS)
}
