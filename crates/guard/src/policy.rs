//! The policy file: every number and switch of the guard.

use std::{num::NonZeroU32, ops::Range};

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};

use crate::Correction;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub budget: Budget,
    #[serde(deserialize_with = "disjoint")]
    pub lanes: Lanes,
    pub excuses: Vec<Excuse>,
    pub answer: Answering,
    pub routing: Routing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Failures with no success between them. The one that reaches this number stops the turn.
    #[serde(deserialize_with = "at_least_one")]
    pub consecutive: u32,
    /// Failures in the whole turn.
    #[serde(deserialize_with = "at_least_one")]
    pub total: u32,
    /// Model rounds that may pass without progress. The turn stops as one more starts.
    #[serde(deserialize_with = "at_least_one")]
    pub no_progress: u32,
    /// How often the same successful call is progress.
    #[serde(deserialize_with = "at_least_one")]
    pub identical: u32,
    /// Tools that only tell the model about other tools: their success changes nothing.
    pub discovery: Vec<String>,
    pub corrections: Vec<Correction>,
    /// How many corrections of each kind cost nothing. With none, the guard makes no corrections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_corrections: Option<u32>,
    /// How often a failed inspection that would stop the turn waits for one more attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected_attempts: Option<u32>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            consecutive: 4,
            total: 12,
            no_progress: 8,
            identical: 2,
            discovery: ["tool_search", "tool_describe", "pixel_ods_skill"].map(Into::into).into(),
            corrections: Correction::ALL.into(),
            free_corrections: None,
            corrected_attempts: None,
        }
    }
}

/// Groups of tools whose failures in a row close the group, and not the turn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lanes {
    pub workspace: Vec<String>,
    pub extension: Vec<String>,
}

fn disjoint<'de, D: Deserializer<'de>>(from: D) -> Result<Lanes, D::Error> {
    let lanes = Lanes::deserialize(from)?;
    match lanes.workspace.iter().find(|tool| lanes.extension.contains(tool)) {
        Some(tool) => Err(D::Error::custom(format!("the tool {tool:?} is in both lanes"))),
        None => Ok(lanes),
    }
}

/// A failure that is not charged. All that is given must match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excuse {
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Pattern>,
}

impl Excuse {
    pub(crate) fn covers(&self, tool: &str, exit_code: Option<i64>, command: Option<&str>) -> bool {
        let matches = |Pattern(regex): &Pattern| command.is_some_and(|line| regex.is_match(line));
        self.tool == tool
            && self.exit_code.is_none_or(|excused| exit_code == Some(excused))
            && self.command.as_ref().is_none_or(matches)
    }
}

/// A regular expression, which may match anywhere.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        Regex::new(&source).map(Self).map_err(|error| {
            // The lines before the last only draw the pattern.
            let error = error.to_string();
            let cause = error.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
            format!("this is not a regular expression ({cause})")
        })
    }
}

impl From<Pattern> for String {
    fn from(Pattern(regex): Pattern) -> Self {
        regex.as_str().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

/// The model's last word after a stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answering {
    pub enabled: bool,
    /// A turn that called one of these tools gets no answer round.
    pub never_after: Vec<String>,
    /// Whether a link to this machine must be one that was published.
    pub verified_links: bool,
}

impl Default for Answering {
    fn default() -> Self {
        Self { enabled: true, never_after: Vec::new(), verified_links: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    pub enabled: bool,
    /// Whether `/<name>/<file>` may be read as `<name>/<file>`.
    pub rooted_paths: bool,
    /// Whether a command refused for coming too early, which would stop the turn, waits once for
    /// the project's first write.
    pub late_write: bool,
}

impl Default for Routing {
    fn default() -> Self {
        Self { enabled: false, rooted_paths: true, late_write: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}; {remedy}")]
pub struct InvalidPolicy {
    /// Counted from 1.
    pub line: usize,
    /// In bytes.
    pub span: Range<usize>,
    pub cause: String,
    pub remedy: &'static str,
}

impl InvalidPolicy {
    /// The `cause` may quote the file, so it is kept to one line that no terminal would obey.
    pub fn new(toml: &str, span: Range<usize>, cause: &str, remedy: &'static str) -> Self {
        let line = toml.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        Self { line, span, cause: cause.replace(char::is_control, " "), remedy }
    }
}

impl Policy {
    pub fn parse(toml: &str) -> Result<Self, InvalidPolicy> {
        toml::from_str(toml).map_err(|error| {
            let remedy = if error.message().starts_with("unknown ") {
                "use one of those names"
            } else {
                "mend that line; docs/guard-and-replay/README.md has every key, with an example"
            };
            InvalidPolicy::new(toml, error.span().unwrap_or_default(), error.message(), remedy)
        })
    }

    /// With the second chances that a live guard gives unless the file says otherwise. They are
    /// otherwise off, because the guard that a log ran under may not have given them.
    pub fn live(mut self) -> Self {
        self.budget.free_corrections.get_or_insert(2);
        self.budget.corrected_attempts.get_or_insert(2);
        self
    }
}

fn at_least_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let refusal = |_| D::Error::custom("this limit must be a whole number, 1 or more");
    NonZeroU32::deserialize(deserializer).map(NonZeroU32::get).map_err(refusal)
}
