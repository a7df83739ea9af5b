//! What a browser check asks of a page.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub viewport: Viewport,
    pub steps: Vec<Step>,
}

impl Plan {
    pub const MAX_STEPS: usize = 12;
    const MAX_SELECTOR_CHARS: usize = 256;
    const MAX_NAME_CHARS: usize = 120;

    /// Checks the limits that the type does not enforce.
    pub fn validate(&self) -> Result<(), String> {
        let steps = self.steps.len();
        if !(1..=Self::MAX_STEPS).contains(&steps) {
            return Err(format!("it has {steps} steps, and must have 1 to {}", Self::MAX_STEPS));
        }

        let Viewport { width, height } = self.viewport;
        if !Viewport::SIDES.contains(&width) || !Viewport::SIDES.contains(&height) {
            let (least, most) = Viewport::SIDES.into_inner();
            return Err(format!(
                "its viewport is {width}x{height}, and each side must be {least} to {most}"
            ));
        }

        for (number, step) in (1..).zip(&self.steps) {
            let (field, text, limit) = match &step.locator {
                Locator::Css(css) => ("selector", css, Self::MAX_SELECTOR_CHARS),
                Locator::Role { name, .. } => ("name", name, Self::MAX_NAME_CHARS),
            };
            if text.chars().count() > limit || text.contains(char::is_control) {
                return Err(format!(
                    "the {field} in step {number} must be one line of at most {limit} characters"
                ));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Viewport {
    pub width: u32,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub action: Action,
    pub locator: Locator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    AssertVisible,
    AssertHidden,
    Click,
}

/// Names exactly one element of a page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LocatorFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<bool>,
}

impl TryFrom<LocatorFields> for Locator {
    type Error = String;

    fn try_from(fields: LocatorFields) -> Result<Self, String> {
        match fields {
            LocatorFields { selector: Some(css), role: None, name: None, exact: None } => {
                Ok(Self::Css(css))
            }
            LocatorFields {
                selector: None,
                role: Some(role),
                name: Some(name),
                exact: Some(true),
            } => {
                if !Self::ROLES.contains(&role.as_str()) {
                    let roles = Self::ROLES.join("`, `");
                    return Err(format!("unknown role `{role}`, expected one of `{roles}`"));
                }
                Ok(Self::Role { role, name })
            }
            _ => {
                Err("a locator has either `selector`, or `role`, `name` and `exact = true`".into())
            }
        }
    }
}

impl From<Locator> for LocatorFields {
    fn from(locator: Locator) -> Self {
        match locator {
            Locator::Css(css) => Self { selector: Some(css), ..Self::default() },
            Locator::Role { role, name } => {
                Self { selector: None, role: Some(role), name: Some(name), exact: Some(true) }
            }
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Css(css) => write!(f, "`{css}`"),
            Self::Role { role, name } => write!(f, "the {role} {name:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::*;

    #[test]
    fn both_kinds_of_locator_keep_their_shape() {
        for fields in
            [json!({"selector": "#card"}), json!({"role": "button", "name": "Go", "exact": true})]
        {
            let locator: Locator = from_value(fields.clone()).unwrap();
            assert_eq!(to_value(locator).unwrap(), fields);
        }
    }

    #[test]
    fn a_mixed_or_loose_locator_is_refused() {
        for fields in [
            json!({}),
            json!({"selector": "#card", "role": "button"}),
            json!({"role": "button", "name": "Go"}),
            json!({"role": "banner", "name": "Go", "exact": true}),
        ] {
            assert!(from_value::<Locator>(fields.clone()).is_err(), "{fields}");
        }
    }
}
