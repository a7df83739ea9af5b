//! What a browser check asks of a page.

mod fields;
mod keys;
mod limits;
mod request;
#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fields::LocatorFields;
pub use self::{
    keys::{Chord, Key, Modifier},
    limits::{InvalidPlan, Length},
    request::Request,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub viewport: Viewport,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Viewport {
    #[serde(deserialize_with = "fields::pixels")]
    pub width: u32,
    #[serde(deserialize_with = "fields::pixels")]
    pub height: u32,
}

impl Viewport {
    pub const SIDES: std::ops::RangeInclusive<u32> = 240..=1920;
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 1280, height: 720 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[schemars(deny_unknown_fields)]
pub enum Step {
    AssertVisible {
        locator: Locator,
    },
    AssertHidden {
        locator: Locator,
    },
    Click {
        locator: Locator,
    },
    /// The element is visible, and this is its whole text, or a field's value. White space is
    /// collapsed, and the text may be as written or as styled.
    AssertText {
        locator: Locator,
        expected_text: String,
    },
    AssertTitle {
        expected_text: String,
    },
    /// Replaces the field's value. A date, a colour or a range is set by script, with `input` and
    /// `change` events, because its picker is not part of the page.
    Fill {
        locator: Locator,
        value: String,
    },
    /// `value` is an enabled option's value, or else its label. The option is set by script, with
    /// `input` and `change` events.
    SelectOption {
        locator: Locator,
        value: String,
    },
    /// `key` is one character, `Enter`, `Escape`, `Tab`, `Space`, `Backspace`, `Delete`, `Insert`,
    /// `Home`, `End`, `PageUp`, `PageDown`, an arrow such as `ArrowDown`, or `F1` to `F12`. It may
    /// follow `Alt+`, `Control+`, `Meta+` and `Shift+`. With no locator it goes to whatever has the
    /// focus.
    Press {
        #[serde(skip_serializing_if = "Option::is_none")]
        locator: Option<Locator>,
        key: String,
    },
    Reload,
    /// With no width, at the viewport's.
    AssertNoOverflow {
        #[serde(skip_serializing_if = "Option::is_none")]
        width: Option<u32>,
    },
}

impl Step {
    pub fn action(&self) -> Action {
        match self {
            Self::AssertVisible { .. } => Action::AssertVisible,
            Self::AssertHidden { .. } => Action::AssertHidden,
            Self::Click { .. } => Action::Click,
            Self::AssertText { .. } => Action::AssertText,
            Self::AssertTitle { .. } => Action::AssertTitle,
            Self::Fill { .. } => Action::Fill,
            Self::SelectOption { .. } => Action::SelectOption,
            Self::Press { .. } => Action::Press,
            Self::Reload => Action::Reload,
            Self::AssertNoOverflow { .. } => Action::AssertNoOverflow,
        }
    }

    pub fn locator(&self) -> Option<&Locator> {
        match self {
            Self::AssertVisible { locator }
            | Self::AssertHidden { locator }
            | Self::Click { locator }
            | Self::AssertText { locator, .. }
            | Self::Fill { locator, .. }
            | Self::SelectOption { locator, .. } => Some(locator),
            Self::Press { locator, .. } => locator.as_ref(),
            Self::AssertTitle { .. } | Self::Reload | Self::AssertNoOverflow { .. } => None,
        }
    }

    pub fn locator_mut(&mut self) -> Option<&mut Locator> {
        self.parts_mut().0
    }

    /// The texts that may be templates: the selector or name, and the value or expected text.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let (locator, text) = self.parts_mut();
        let locator = locator.map(|(Locator::Css(text) | Locator::Role { name: text, .. })| text);
        locator.into_iter().chain(text)
    }

    fn parts_mut(&mut self) -> (Option<&mut Locator>, Option<&mut String>) {
        match self {
            Self::AssertVisible { locator }
            | Self::AssertHidden { locator }
            | Self::Click { locator } => (Some(locator), None),
            Self::AssertText { locator, expected_text: text }
            | Self::Fill { locator, value: text }
            | Self::SelectOption { locator, value: text } => (Some(locator), Some(text)),
            Self::AssertTitle { expected_text } => (None, Some(expected_text)),
            Self::Press { locator, .. } => (locator.as_mut(), None),
            Self::Reload | Self::AssertNoOverflow { .. } => (None, None),
        }
    }
}

crate::words! {
    Action {
        AssertVisible = "assert-visible",
        AssertHidden = "assert-hidden",
        Click = "click",
        AssertText = "assert-text",
        AssertTitle = "assert-title",
        Fill = "fill",
        SelectOption = "select-option",
        Press = "press",
        Reload = "reload",
        AssertNoOverflow = "assert-no-overflow",
    }
}

impl Action {
    /// Whether it only looks at the page.
    pub fn is_assertion(self) -> bool {
        !matches!(self, Self::Click | Self::Fill | Self::SelectOption | Self::Press | Self::Reload)
    }
}

/// Names exactly one element of a page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "LocatorFields", into = "LocatorFields")]
pub enum Locator {
    Css(String),
    /// An ARIA role and a whole accessible name, in which case matters.
    Role {
        role: String,
        name: String,
    },
}

impl Locator {
    pub const ROLES: [&str; 9] =
        ["button", "link", "checkbox", "radio", "textbox", "combobox", "heading", "tab", "switch"];
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Css(css) => write!(f, "`{css}`"),
            Self::Role { role, name } => write!(f, "the {role} {name:?}"),
        }
    }
}
