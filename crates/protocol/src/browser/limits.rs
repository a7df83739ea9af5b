//! The limits of a plan that its type does not enforce.

use std::fmt;

use regex::regex;

use super::{Chord, Locator, Plan, Step, Viewport};

const MAX_SELECTOR_CHARS: usize = 256;
const MAX_NAME_CHARS: usize = 120;
const MAX_TEXT_CHARS: usize = 2000;

/// How long a plan may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// One request, as a model or `muster inspect` makes it.
    Short,
    /// A plan in the config, or one that a journey saved.
    Long,
}

impl Length {
    pub const fn max_steps(self) -> usize {
        match self {
            Self::Short => 12,
            Self::Long => 64,
        }
    }

    /// Of the plan as compact JSON.
    const fn max_bytes(self) -> usize {
        match self {
            Self::Short => 8 << 10,
            Self::Long => 16 << 10,
        }
    }

    /// Of the plan as it is written. A saved plan is indented.
    pub const fn max_written_bytes(self) -> usize {
        match self {
            Self::Short => self.max_bytes(),
            Self::Long => 64 << 10,
        }
    }
}

/// Reads as "in step 2, `locator.name` is empty".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InvalidPlan {
    /// From 0.
    pub step: Option<usize>,
    /// A dotted path, from the step if there is one.
    pub key: Option<String>,
    /// Completes a sentence whose subject is the key, or else the step or the plan.
    pub reason: String,
}

impl InvalidPlan {
    pub(super) fn whole(reason: impl Into<String>) -> Self {
        Self { step: None, key: None, reason: reason.into() }
    }

    pub(super) fn at(key: &str, reason: impl Into<String>) -> Self {
        Self { key: Some(key.to_owned()), ..Self::whole(reason) }
    }

    pub(super) fn too_large(bytes: usize, limit: usize) -> Self {
        Self::whole(format!("has {bytes} bytes, and may have at most {} KiB", limit >> 10))
    }

    pub fn in_step(self, index: usize) -> Self {
        Self { step: Some(index), ..self }
    }
}

impl fmt::Display for InvalidPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = &self.reason;
        match (self.step.map(|index| index + 1), &self.key) {
            (Some(number), Some(key)) => write!(f, "in step {number}, `{key}` {reason}"),
            (Some(number), None) => write!(f, "step {number} {reason}"),
            (None, Some(key)) => write!(f, "`{key}` {reason}"),
            (None, None) => write!(f, "it {reason}"),
        }
    }
}

impl Plan {
    pub fn validate(&self, length: Length) -> Result<(), InvalidPlan> {
        let (steps, most) = (self.steps.len(), length.max_steps());
        if !(1..=most).contains(&steps) {
            let reason = format!("has {steps} steps, and must have 1 to {most}");
            return Err(InvalidPlan::at("steps", reason));
        }
        self.viewport.validate()?;
        for (index, step) in self.steps.iter().enumerate() {
            step.validate().map_err(|invalid| invalid.in_step(index))?;
        }

        let bytes = serde_json::to_vec(self).map_or(0, |json| json.len());
        if bytes > length.max_bytes() {
            return Err(InvalidPlan::too_large(bytes, length.max_bytes()));
        }
        Ok(())
    }
}

impl Viewport {
    pub fn validate(self) -> Result<(), InvalidPlan> {
        side("viewport.width", self.width)?;
        side("viewport.height", self.height)
    }
}

impl Step {
    /// A value may be a secret, so no error quotes one.
    pub fn validate(&self) -> Result<(), InvalidPlan> {
        self.locator().map_or(Ok(()), Locator::validate)?;
        match self {
            Self::AssertText { expected_text, .. } | Self::AssertTitle { expected_text } => {
                lines("expectedText", expected_text)
            }
            Self::Fill { value, .. } | Self::SelectOption { value, .. } => lines("value", value),
            Self::Press { key, .. } => key.parse::<Chord>().map(drop),
            Self::AssertNoOverflow { width } => width.map_or(Ok(()), |width| side("width", width)),
            Self::AssertVisible { .. }
            | Self::AssertHidden { .. }
            | Self::Click { .. }
            | Self::Reload => Ok(()),
        }
    }
}

impl Locator {
    pub fn validate(&self) -> Result<(), InvalidPlan> {
        match self {
            Self::Css(css) if css.contains(">>") => {
                Err(InvalidPlan::at("locator.selector", "has `>>`, and must be plain CSS"))
            }
            Self::Css(css) if has_engine_prefix(css) => Err(InvalidPlan::at(
                "locator.selector",
                "starts with a prefix like `text=`, and must be plain CSS",
            )),
            Self::Css(css) => line("locator.selector", css, MAX_SELECTOR_CHARS),
            Self::Role { role, .. } if !Self::ROLES.contains(&role.as_str()) => {
                let reason = format!("must be one of {}", Self::ROLES.join(", "));
                Err(InvalidPlan::at("locator.role", reason))
            }
            Self::Role { name, .. } => line("locator.name", name, MAX_NAME_CHARS),
        }
    }
}

/// As in `text=Go` or `xpath=//a`, which other tools take and CSS does not.
fn has_engine_prefix(selector: &str) -> bool {
    regex!(r"^\s*[\w-]+\s*=").is_match(selector)
}

fn side(key: &str, pixels: u32) -> Result<(), InvalidPlan> {
    if Viewport::SIDES.contains(&pixels) {
        return Ok(());
    }
    let (least, most) = Viewport::SIDES.into_inner();
    Err(InvalidPlan::at(key, format!("is {pixels}, and must be {least} to {most}")))
}

fn line(key: &str, text: &str, limit: usize) -> Result<(), InvalidPlan> {
    if text.trim().is_empty() {
        return Err(InvalidPlan::at(key, "is empty"));
    }
    printable(key, text, limit, &[])
}

fn lines(key: &str, text: &str) -> Result<(), InvalidPlan> {
    printable(key, text, MAX_TEXT_CHARS, &['\n', '\t'])
}

fn printable(key: &str, text: &str, limit: usize, allowed: &[char]) -> Result<(), InvalidPlan> {
    let length = text.chars().count();
    let reason = match text.chars().find(|c| c.is_control() && !allowed.contains(c)) {
        Some(control) => format!("has the control character U+{:04X}", u32::from(control)),
        None if length > limit => format!("has {length} characters, and may have at most {limit}"),
        None => return Ok(()),
    };
    Err(InvalidPlan::at(key, reason))
}
