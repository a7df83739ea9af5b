//! What a receipt says of the page as a whole.

use std::fmt;

use muster_protocol::browser::Length;
use serde::{Deserialize, Serialize};

/// Counted when the page has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostics {
    /// Elements whose `hidden` attribute a style overrides.
    pub rendered_hidden_attribute_count: usize,
    pub hidden_until_found_count: usize,
}

/// Uncaught exceptions. They do not fail an inspection, but often explain why it failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageErrors {
    pub count: usize,
    /// The first few distinct ones.
    pub messages: Vec<String>,
}

impl PageErrors {
    const MAX_COUNT: usize = 1000;
    const MAX_MESSAGES: usize = 3;

    pub(crate) fn add(&mut self, message: &str) {
        self.count = Self::MAX_COUNT.min(self.count + 1);
        if self.messages.len() < Self::MAX_MESSAGES && !self.messages.iter().any(|m| m == message) {
            self.messages.push(message.to_owned());
        }
    }
}

/// The buttons and links when the page has loaded, hidden ones too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    pub count: usize,
    /// The first 48.
    pub items: Vec<Control>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    pub role: String,
    pub name: String,
    pub visible: bool,
    /// Where the name is from: `content`, `label`, or an attribute such as `aria-label`.
    pub source: String,
    /// Its own text, where that is not its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// An `alert`, a `confirm`, a `prompt` or a `beforeunload`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    /// Otherwise it was dismissed.
    pub accepted: bool,
    /// The index of the step whose input raised it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

impl Dialog {
    /// One for each step of the longest plan.
    pub(crate) const MAX_LISTED: usize = Length::Long.max_steps();
}

/// Such as `the confirm dialog "Sure?" was accepted`.
impl fmt::Display for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let answer = if self.accepted { "accepted" } else { "dismissed" };
        write!(f, "the {} dialog {:?} was {answer}", self.kind, self.message)
    }
}
