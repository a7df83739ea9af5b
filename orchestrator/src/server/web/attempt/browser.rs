//! What a browser check left, in words.

use std::fmt;

use muster_inspector::{Measurement, StepReceipt, advice::AdvisedReceipt};
use muster_protocol::browser::Step;
use serde::Serialize;
use serde_json::Value;

use crate::model::grade::{CheckResult, Screenshot};

impl CheckResult {
    pub(super) fn receipt(&self) -> Option<AdvisedReceipt> {
        self.attachments.receipt.as_ref()?.read()
    }

    pub(super) fn journey(&self) -> Option<muster_pilot::Report> {
        self.attachments.journey.as_ref()?.read()
    }
}

/// The text, key or width that its action takes.
pub(super) fn argument(step: &Step) -> Option<Value> {
    match step {
        Step::AssertText { expected_text: text, .. }
        | Step::AssertTitle { expected_text: text }
        | Step::Fill { value: text, .. }
        | Step::SelectOption { value: text, .. }
        | Step::Press { key: text, .. } => Some(text.as_str().into()),
        Step::AssertNoOverflow { width } => width.map(Into::into),
        _ => None,
    }
}

/// A word of a receipt, as its JSON spells it.
pub(super) fn word(word: &impl Serialize) -> String {
    fmt::from_fn(|f| word.serialize(f)).to_string()
}

/// Such as "1 match, hidden (display: none)", and for a click the same afterwards.
pub(super) fn measured(StepReceipt { before, after, .. }: &StepReceipt) -> String {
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
    let after = after.as_ref().filter(|_| after != before);
    before.iter().chain(after).map(describe).collect::<Vec<_>>().join(", and then ")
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
