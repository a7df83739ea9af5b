//! How each measure is judged: what the config says of it, and what Muster knows of its own.

use std::collections::BTreeMap;

use muster_protocol::measure::{
    FAILED_CALLS, FIRST_TOKEN_SECONDS, MODEL_CALLS, PREFIX_REUSED, SECONDS, TOKENS_CACHED,
    TOKENS_IN, TOKENS_OUT, TOKENS_PER_SECOND, TOOL_CALLS,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By the name of the measure. One that is not here has the default rule.
pub type Rules = BTreeMap<String, Rule>;

/// How one measure is judged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "MeasureRule")]
pub struct Rule {
    /// `"lower"`, `"higher"`, or `"neither"` if it is not to be judged. Default for your own: lower.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub better: Option<Better>,
    /// A smaller shift is never a finding.
    #[schemars(range(min = 0, max = 10))]
    pub tolerance: f64,
    /// With `true`, a `costlier` finding fails the verdict.
    pub gate: bool,
}

impl Default for Rule {
    fn default() -> Self {
        Self { better: None, tolerance: 0.1, gate: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Better {
    Lower,
    Higher,
    Neither,
}

impl Better {
    /// 1 if a higher value is worse, and -1 if a lower one is.
    pub fn sign(self) -> Option<f64> {
        match self {
            Self::Lower => Some(1.0),
            Self::Higher => Some(-1.0),
            Self::Neither => None,
        }
    }
}

impl Rule {
    pub fn of(name: &str, rules: &Rules) -> Self {
        rules.get(name).copied().unwrap_or_default()
    }

    pub fn better_for(self, name: &str) -> Better {
        self.better.unwrap_or(match name {
            TOKENS_PER_SECOND | PREFIX_REUSED => Better::Higher,
            // It falls when a prompt gets shorter, and `prefix_reused` has the rest of its story.
            TOKENS_CACHED => Better::Neither,
            _ => Better::Lower,
        })
    }

    /// Whether the first run after another commit's pays for the server's cache, or for loading.
    pub fn warms(name: &str) -> bool {
        matches!(name, SECONDS | FIRST_TOKEN_SECONDS | TOKENS_CACHED | PREFIX_REUSED)
    }
}

pub(super) struct Measure<'a> {
    pub name: &'a str,
    pub rule: Rule,
    /// 1 if a higher value is worse, and otherwise -1.
    pub sign: f64,
    /// The tolerance, as a logarithm.
    pub tolerance: f64,
    /// In its own unit, the least shift that anyone would notice.
    pub least: f64,
    pub warms: bool,
    /// Whether other work on the host may move it.
    pub is_timed: bool,
}

impl<'a> Measure<'a> {
    /// None if it is not judged.
    pub fn named(name: &'a str, rules: &Rules) -> Option<Self> {
        let rule = Rule::of(name, rules);
        let sign = rule.better_for(name).sign()?;
        let least = match name {
            SECONDS => 0.5,
            FIRST_TOKEN_SECONDS => 0.25,
            PREFIX_REUSED => 0.05,
            _ => 0.0,
        };
        let is_watched = rule.gate || rule.tolerance < Rule::default().tolerance;
        let is_counted = [TOKENS_IN, TOKENS_OUT, MODEL_CALLS, TOOL_CALLS, FAILED_CALLS];
        Some(Self {
            name,
            rule,
            sign,
            tolerance: rule.tolerance.ln_1p(),
            least: if is_watched { least / 10.0 } else { least },
            warms: Rule::warms(name),
            is_timed: !is_counted.contains(&name) && !matches!(name, TOKENS_CACHED | PREFIX_REUSED),
        })
    }
}
