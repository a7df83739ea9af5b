//! Where an ingested file belongs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The scenario of a test report whose path named none.
pub const SOME_TESTS: &str = "tests";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub campaign: String,
    pub round: Option<String>,
    pub commit: Option<String>,
    pub host: Option<String>,
    pub scenario: Option<String>,
    /// The folders between its host's and itself.
    #[serde(skip)]
    pub folder: String,
}
