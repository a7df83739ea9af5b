//! Set-up steps as they are written, with their secrets named and not given.

use std::env;

use muster_inspector::Setup;
use muster_protocol::browser::{InvalidPlan, Length, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const VALUE: &str = "value";
const VALUE_ENV: &str = "valueEnv";

/// A step of a plan, in which a `fill` may have `valueEnv` in place of `value`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Map<String, Value>", into = "Value")]
pub struct SetupStep {
    /// With an empty value, if a variable holds it.
    step: Step,
    variable: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error(
        "set-up step {number} takes its value from {variable}, which is empty or not set; set it \
         in the environment in which Muster runs"
    )]
    Unset { number: usize, variable: String },
    #[error("the set-up has {0} steps, and may have at most {max}", max = Length::Long.max_steps())]
    TooLong(usize),
    #[error("the set-up is not valid: {0}")]
    Invalid(InvalidPlan),
}

impl SetupStep {
    /// The variable that holds its value.
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_deref()
    }

    /// The texts that may be templates.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.step.texts_mut()
    }

    /// All that can be checked with no variable at hand.
    pub fn validate(steps: &[Self]) -> Result<(), SetupError> {
        Self::resolve_with(steps, |_| Some("any".into())).map(drop)
    }

    /// Takes the values from this process's environment.
    pub fn resolve(steps: &[Self]) -> Result<Setup, SetupError> {
        Self::resolve_with(steps, |variable| env::var(variable).ok())
    }

    pub fn resolve_with(
        steps: &[Self],
        value_of: impl Fn(&str) -> Option<String>,
    ) -> Result<Setup, SetupError> {
        if steps.len() > Length::Long.max_steps() {
            return Err(SetupError::TooLong(steps.len()));
        }
        let mut setup = Setup { steps: Vec::new(), secrets: Vec::new() };
        for (index, Self { mut step, variable }) in steps.iter().cloned().enumerate() {
            if let (Step::Fill { value, .. }, Some(variable)) = (&mut step, variable) {
                let secret = value_of(&variable).filter(|secret| !secret.is_empty());
                *value = secret.ok_or(SetupError::Unset { number: index + 1, variable })?;
                setup.secrets.push(value.clone());
            }
            step.validate().map_err(|invalid| SetupError::Invalid(invalid.in_step(index)))?;
            setup.steps.push(step);
        }
        Ok(setup)
    }
}

impl TryFrom<Map<String, Value>> for SetupStep {
    type Error = String;

    fn try_from(mut fields: Map<String, Value>) -> Result<Self, String> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let variable = match fields.remove(VALUE_ENV) {
            None => None,
            Some(_) if fields.get("action").is_none_or(|action| action != "fill") => {
                return Err(format!("only a `fill` may have `{VALUE_ENV}`"));
            }
            Some(_) if fields.contains_key(VALUE) => {
                return Err(format!("a `fill` has `{VALUE}` or `{VALUE_ENV}`, and not both"));
            }
            Some(Value::String(name)) if is_name(&name) => {
                fields.insert(VALUE.into(), "".into());
                Some(name)
            }
            // It is not quoted, since it may be the secret itself.
            Some(_) => {
                return Err(format!("`{VALUE_ENV}` must be the name of an environment variable"));
            }
        };
        let step = serde_json::from_value(fields.into()).map_err(|error| error.to_string())?;
        Ok(Self { step, variable })
    }
}

impl From<SetupStep> for Value {
    fn from(SetupStep { step, variable }: SetupStep) -> Self {
        let mut written = serde_json::json!(step);
        if let (Some(fields), Some(variable)) = (written.as_object_mut(), variable) {
            fields.remove(VALUE);
            fields.insert(VALUE_ENV.into(), variable.into());
        }
        written
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn login() -> Value {
        json!([
            {"action": "fill", "locator": {"selector": "#user"}, "value": "qa"},
            {"action": "fill", "locator": {"selector": "#word"}, "valueEnv": "QA_WORD"},
        ])
    }

    #[test]
    fn only_a_value_from_a_variable_is_a_secret_and_it_is_never_written() {
        let steps: Vec<SetupStep> = from_value(login()).unwrap();
        let setup = SetupStep::resolve_with(&steps, |name| Some(format!("in {name}"))).unwrap();

        assert_eq!(setup.secrets, ["in QA_WORD"]);
        assert!(matches!(&setup.steps[1], Step::Fill { value, .. } if value == "in QA_WORD"));
        assert_eq!(json!(steps), login());
    }

    #[test]
    fn a_variable_that_is_unset_or_empty_is_named() {
        let steps: Vec<SetupStep> = from_value(login()).unwrap();
        assert_eq!(SetupStep::validate(&steps), Ok(()));
        for value in [None, Some(String::new())] {
            let error = SetupStep::resolve_with(&steps, |_| value.clone()).err();
            assert_eq!(error, Some(SetupError::Unset { number: 2, variable: "QA_WORD".into() }));
        }
    }

    #[test]
    fn a_misplaced_variable_is_refused() {
        let locator = json!({"selector": "#word"});
        for (step, complaint) in [
            (json!({"action": "click", "locator": locator, "valueEnv": "A"}), "only a `fill`"),
            (
                json!({"action": "fill", "locator": locator, "valueEnv": "A", "value": ""}),
                "not both",
            ),
            (
                json!({"action": "fill", "locator": locator, "valueEnv": "hunter 2"}),
                "must be the name",
            ),
            (json!({"action": "fill", "locator": locator, "value_env": "A"}), "unknown field"),
        ] {
            let error = from_value::<SetupStep>(step).unwrap_err().to_string();
            assert!(error.contains(complaint) && !error.contains("hunter"), "{error}");
        }
    }
}
