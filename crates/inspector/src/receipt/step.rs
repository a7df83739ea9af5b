//! What one step found.

use std::fmt;

use muster_protocol::browser::{Action, Locator, Step};
use serde::{Deserialize, Serialize};

use super::Status;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepReceipt {
    /// From 0.
    pub index: usize,
    #[serde(flatten)]
    pub step: Step,
    /// Absent when the step has no locator, or an invalid one.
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
    /// Where what a failed step sought may yet be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blind_spot: Option<BlindSpot>,
}

impl StepReceipt {
    pub fn action(&self) -> Action {
        self.step.action()
    }

    pub fn locator(&self) -> Option<&Locator> {
        self.step.locator()
    }

    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }
}

muster_protocol::words! {
    /// The first four are checked in this order, and before any other.
    StepErrorCode {
        InvalidSelector = "invalid_selector",
        NoMatch = "no_match",
        SelectorNotUnique = "selector_not_unique",
        Unstable = "unstable",
        ClickFailed = "click_failed",
        VisibilityMismatch = "visibility_mismatch",
        TextMismatch = "text_mismatch",
        TitleMismatch = "title_mismatch",
        FillFailed = "fill_failed",
        SelectFailed = "select_failed",
        PressFailed = "press_failed",
        HorizontalOverflow = "horizontal_overflow",
    }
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
    /// Whether a person could see any of it, after scrolling as a person can.
    pub visible: bool,
    pub display: String,
    pub visibility: String,
    pub opacity: String,
    pub hidden: bool,
    pub hidden_until_found: bool,
    pub rect_count: usize,
}

/// A part of a page that a person can use, and Muster cannot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlindSpot {
    pub kind: BlindSpotKind,
    /// Its element, such as `` `canvas#game` ``, or a prompt's message.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindSpotKind {
    ClosedShadowRoot,
    /// One that is sandboxed, or of another origin.
    Frame,
    Canvas,
    Prompt,
}

impl fmt::Display for BlindSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.kind {
            BlindSpotKind::ClosedShadowRoot => {
                write!(f, "Muster cannot look into the closed shadow root of {name}")
            }
            BlindSpotKind::Frame => {
                write!(
                    f,
                    "Muster cannot look into the frame {name}, which has an origin of its own"
                )
            }
            BlindSpotKind::Canvas => write!(f, "Muster cannot look into the canvas {name}"),
            BlindSpotKind::Prompt => write!(f, "Muster cannot answer the prompt {name:?}"),
        }
    }
}
