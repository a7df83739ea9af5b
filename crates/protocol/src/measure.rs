//! The numbers that an attempt gives, by name.

use std::{collections::BTreeMap, ops::RangeInclusive};

/// Every value is finite.
pub type Measures = BTreeMap<String, f64>;

pub const SECONDS: &str = "seconds";
/// With the cached ones.
pub const TOKENS_IN: &str = "tokens_in";
pub const TOKENS_CACHED: &str = "tokens_cached";
pub const TOKENS_OUT: &str = "tokens_out";
pub const MODEL_CALLS: &str = "model_calls";
pub const TOOL_CALLS: &str = "tool_calls";
pub const FAILED_CALLS: &str = "failed_calls";
pub const FIRST_TOKEN_SECONDS: &str = "first_token_seconds";
pub const TOKENS_PER_SECOND: &str = "tokens_per_second";
pub const PREFIX_REUSED: &str = "prefix_reused";

/// Those that Muster takes itself, in the order in which they are shown.
pub const BUILT_IN: [&str; 10] = [
    SECONDS,
    TOKENS_IN,
    TOKENS_CACHED,
    TOKENS_OUT,
    MODEL_CALLS,
    TOOL_CALLS,
    FAILED_CALLS,
    FIRST_TOKEN_SECONDS,
    TOKENS_PER_SECOND,
    PREFIX_REUSED,
];

/// The environment variable that names the file in which a command may leave measures.
pub const FILE_VARIABLE: &str = "MUSTER_MEASURES";
/// How many the commands of one attempt may leave.
pub const MAX_WRITTEN: usize = 32;
/// No sum of such values can overflow.
pub const MAX_VALUE: f64 = 1e30;
pub const MAX_NAME_BYTES: usize = 64;

/// What a built-in measure can be, when a command gives it in Muster's place.
pub fn range(name: &str) -> RangeInclusive<f64> {
    match name {
        PREFIX_REUSED => 0.0..=1.0,
        _ if BUILT_IN.contains(&name) => 0.0..=MAX_VALUE,
        _ => -MAX_VALUE..=MAX_VALUE,
    }
}

/// Names end up in tables, headers and the labels of metrics.
pub fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One bit is enough to round a figure another way through `--url` than at home.
    #[test]
    fn a_measure_comes_back_from_json_as_it_was() {
        let sent = Measures::from_iter((1..200).map(|n| (format!("m{n}"), 0.09 / f64::from(n))));

        let json = serde_json::to_string(&sent).unwrap();

        assert_eq!(serde_json::from_str::<Measures>(&json).unwrap(), sent);
    }
}
