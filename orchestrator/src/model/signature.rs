//! The name by which a failure is recognised on another host and in another round.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `check` of a failure that is its tests' alone.
pub const REPORT: &str = "report";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    pub id: String,
    /// The kind of check, or else `run`, `turn`, `report` or `deploy`.
    pub check: String,
    pub code: Option<String>,
    pub tool: Option<String>,
    /// With whatever differs from run to run masked.
    pub message: String,
    /// If it names a cause that the log shows, the id of the same failure from any cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
}

impl Signature {
    /// The ids by which `[[known]]` may list it.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.symptom)
    }
}

/// What stays the same of a check's failure, where its reason tells more than that.
#[derive(Clone, Debug, Default)]
pub struct SignatureParts {
    pub code: Option<String>,
    pub tool: Option<String>,
    pub message: Option<String>,
}
