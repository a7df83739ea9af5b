//! The keys that steer judging: `[verdict]` and `[[known]]`.

use std::time::Duration;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_untagged::UntaggedEnumVisitor;

/// How much a round may spend on reruns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// For each scenario.
    pub max_reruns: u32,
    /// For each host.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub max_rerun_time: Duration,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { max_reruns: 40, max_rerun_time: Duration::from_hours(1) }
    }
}

/// Excuses one failure of one scenario.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Known {
    pub scenario: String,
    /// With none, every host.
    #[serde(default)]
    pub hosts: Vec<String>,
    pub signature: String,
    pub reason: String,
    pub link: Option<String>,
    /// The last day, in UTC, on which it holds.
    #[serde(default, deserialize_with = "date")]
    pub expires: Option<NaiveDate>,
}

/// A TOML date, or the same in quotes.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NaiveDate>, D::Error> {
    let text = UntaggedEnumVisitor::new()
        .expecting("a date such as 2027-03-01")
        .unit(|| Ok(None))
        .string(|text| Ok(Some(text.to_owned())))
        .map(|date| date.deserialize().map(|date: toml::value::Datetime| Some(date.to_string())))
        .deserialize(deserializer)?;
    let parse = |text: String| {
        text.parse().map_err(|_| D::Error::custom("expected a date such as 2027-03-01"))
    };
    text.map(parse).transpose()
}
