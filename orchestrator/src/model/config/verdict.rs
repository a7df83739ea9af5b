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
    /// Reruns in a round, for each scenario or case.
    ///
    /// A failure that the reruns do not settle is `undecided`, so with 0 most failures of plain
    /// scenarios leave the round inconclusive.
    pub max_reruns: u32,
    /// Time for reruns in a round, on each host.
    ///
    /// Controls may take this long again. A rerun that has started is not cut short.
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
    /// The scenario or task set.
    pub scenario: String,
    /// Default: all.
    #[serde(default)]
    pub hosts: Vec<String>,
    /// The failure's signature, from a report.
    pub signature: String,
    /// Why it is excused.
    pub reason: String,
    /// Where it is tracked.
    pub link: Option<String>,
    /// The last day, in UTC, on which it is excused.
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
