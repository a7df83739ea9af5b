//! Steps and locators as they are written: flat tables, of which only some combinations are sound.
//!
//! serde's own handling of a tag copies the table first, and so loses the place of every mistake.

use std::fmt;

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, Error as _, MapAccess, Unexpected, Visitor, value::MapAccessDeserializer},
};

use super::{Action, InvalidPlan, Locator, Step};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct StepFields {
    action: Action,
    locator: Option<LocatorFields>,
    expected_text: Option<String>,
    value: Option<String>,
    key: Option<String>,
    width: Option<Pixels>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LocatorFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "known_role")]
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<bool>,
}

/// `try_from` would find a mistake only after the table, where its place is the whole list.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Table;

        impl<'de> Visitor<'de> for Table {
            type Value = Step;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a step with an `action`")
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Step, A::Error> {
                let fields = StepFields::deserialize(MapAccessDeserializer::new(table))?;
                fields.try_into().map_err(A::Error::custom)
            }
        }
        deserializer.deserialize_map(Table)
    }
}

impl TryFrom<StepFields> for Step {
    type Error = InvalidPlan;

    fn try_from(fields: StepFields) -> Result<Self, InvalidPlan> {
        let StepFields { action, locator, mut expected_text, mut value, mut key, mut width } =
            fields;
        let mut locator = locator.map(Locator::try_from).transpose()?;

        let missing = |key| InvalidPlan::at(key, format!("is missing, and {action} needs it"));
        let mut target = || locator.take().ok_or_else(|| missing("locator"));
        let mut text = || expected_text.take().ok_or_else(|| missing("expectedText"));
        let mut entry = || value.take().ok_or_else(|| missing("value"));
        let step = match action {
            Action::AssertVisible => Self::AssertVisible { locator: target()? },
            Action::AssertHidden => Self::AssertHidden { locator: target()? },
            Action::Click => Self::Click { locator: target()? },
            Action::AssertText => Self::AssertText { locator: target()?, expected_text: text()? },
            Action::AssertTitle => Self::AssertTitle { expected_text: text()? },
            Action::Fill => Self::Fill { locator: target()?, value: entry()? },
            Action::SelectOption => Self::SelectOption { locator: target()?, value: entry()? },
            Action::Press => Self::Press {
                locator: locator.take(),
                key: key.take().ok_or_else(|| missing("key"))?,
            },
            Action::Reload => Self::Reload,
            Action::AssertNoOverflow => {
                Self::AssertNoOverflow { width: width.take().map(|Pixels(it)| it) }
            }
        };

        let left_over = [
            ("locator", locator.is_some()),
            ("expectedText", expected_text.is_some()),
            ("value", value.is_some()),
            ("key", key.is_some()),
            ("width", width.is_some()),
        ];
        match left_over.into_iter().find(|&(_, is_left)| is_left) {
            Some((key, _)) => {
                Err(InvalidPlan::at(key, format!("is not a key of {action}; remove it")))
            }
            None => Ok(step),
        }
    }
}

impl TryFrom<LocatorFields> for Locator {
    type Error = InvalidPlan;

    fn try_from(fields: LocatorFields) -> Result<Self, InvalidPlan> {
        let LocatorFields { selector, role, name, exact } = fields;
        let (key, problem) = match (selector, role, name, exact) {
            (Some(css), None, None, None) => return Ok(Self::Css(css)),
            (None, Some(role), Some(name), Some(true)) => return Ok(Self::Role { role, name }),
            (None, None, None, None) => ("locator", "is empty"),
            (Some(_), ..) => ("locator.selector", "must stand alone"),
            (None, None, ..) => ("locator.role", "is missing"),
            (None, _, None, _) => ("locator.name", "is missing"),
            (None, _, _, None) => ("locator.exact", "is missing"),
            (None, _, _, Some(_)) => ("locator.exact", "is false"),
        };
        let forms = "a locator has either `selector`, or `role`, `name` and `exact = true`";
        Err(InvalidPlan::at(key, format!("{problem}: {forms}")))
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

fn known_role<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Option::<String>::deserialize(deserializer)? {
        Some(role) if !Locator::ROLES.contains(&role.as_str()) => {
            let roles = Locator::ROLES.join("`, `");
            Err(D::Error::custom(format!("unknown role `{role}`, expected one of `{roles}`")))
        }
        role => Ok(role),
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Pixels(#[serde(deserialize_with = "pixels")] u32);

/// JSON has one kind of number, and many programs write 375 as `375.0`.
pub(super) fn pixels<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    struct WholeNumber;

    impl Visitor<'_> for WholeNumber {
        type Value = u32;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a whole number")
        }

        fn visit_f64<E: de::Error>(self, number: f64) -> Result<u32, E> {
            let whole = Some(number as u32).filter(|&whole| f64::from(whole) == number);
            whole.ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
        }

        fn visit_i64<E: de::Error>(self, number: i64) -> Result<u32, E> {
            number.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<u32, E> {
            number.try_into().map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
        }
    }
    deserializer.deserialize_any(WholeNumber)
}
