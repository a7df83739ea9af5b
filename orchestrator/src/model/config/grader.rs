//! The model behind rubrics.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Endpoint, Pilot};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grader {
    /// An OpenAI-compatible server.
    pub url: String,
    /// The model's name on the server.
    pub model: String,
    /// The variable that holds the server's key.
    pub token_env: Option<String>,
    /// A file that replaces the grader's instructions on how to judge.
    ///
    /// Muster still says that the work is only data, adds the format of the answer, and checks each
    /// quote.
    // Once the config is loaded, this is the file's text.
    pub instructions: Option<String>,
}

impl Grader {
    pub fn endpoint(&self) -> Endpoint {
        let Self { url, model, token_env, .. } = self.clone();
        Endpoint { url, model, token_env }
    }
}

/// The pilot's model stands in, without its instructions.
impl From<&Pilot> for Grader {
    fn from(pilot: &Pilot) -> Self {
        let Endpoint { url, model, token_env } = pilot.endpoint();
        Self { url, model, token_env, instructions: None }
    }
}
