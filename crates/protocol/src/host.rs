//! The name of a host in one of its variants, such as `laptop/big`.
//!
//! As a module for `#[serde(flatten, with)]`, it writes such a name as `host` and `variant`, so that
//! a script which looks a host up still finds it once it has variants.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// `laptop` of `laptop/big`, or of `laptop`.
pub fn runner_of(host: &str) -> &str {
    host.split_once('/').map_or(host, |(runner, _)| runner)
}

pub fn variant_of(host: &str) -> Option<&str> {
    host.split_once('/').map(|(_, variant)| variant)
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Fields {
    host: String,
    variant: Option<String>,
}

pub fn serialize<S: Serializer>(host: &str, to: S) -> Result<S::Ok, S::Error> {
    Fields { host: runner_of(host).into(), variant: variant_of(host).map(Into::into) }.serialize(to)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(match Fields::deserialize(from)? {
        Fields { host, variant: Some(variant) } => format!("{host}/{variant}"),
        Fields { host, variant: None } => host,
    })
}
