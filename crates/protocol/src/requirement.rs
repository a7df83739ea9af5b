//! What an owner asked of a page: that one control shows or hides one item.

mod names;
mod phrases;
mod reading;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A show/hide change in the owner's words, with no selectors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    /// What is shown or hidden: its heading, its text or its label. Case does not matter.
    pub item: String,
    /// The name of what is clicked.
    pub control: String,
    /// Left out when the owner did not say, and either order will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<Starts>,
}

crate::words! {
    /// How the item is before the click.
    Starts {
        Hidden = "hidden",
        Visible = "visible",
    }
}

/// Whether one more failure of each sort would end the caller's budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forecast {
    /// A failure that other arguments would mend.
    pub correctable: bool,
    pub other: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the requirement's `{key}` must be one line of 1 to {} characters",
    Requirement::MAX_NAME_CHARS
)]
pub struct InvalidRequirement {
    key: &'static str,
}

impl Requirement {
    pub const MAX_NAME_CHARS: usize = 120;

    /// Reads an English request. `None` unless it ties exactly one named control to one item.
    pub fn from_request(text: &str) -> Option<Self> {
        reading::read(text).filter(|requirement| requirement.validate().is_ok())
    }

    pub fn validate(&self) -> Result<(), InvalidRequirement> {
        for (key, name) in [("item", &self.item), ("control", &self.control)] {
            let too_long = name.chars().count() > Self::MAX_NAME_CHARS;
            if too_long || name.trim().is_empty() || name.contains(char::is_control) {
                return Err(InvalidRequirement { key });
            }
        }
        Ok(())
    }
}

impl Starts {
    pub fn opposite(self) -> Self {
        match self {
            Self::Hidden => Self::Visible,
            Self::Visible => Self::Hidden,
        }
    }
}

impl Forecast {
    pub fn ends(self, correctable: bool) -> bool {
        if correctable { self.correctable } else { self.other }
    }
}
