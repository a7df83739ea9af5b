//! The models behind journeys.

use muster_chat::Model;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::github::secret;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pilot {
    /// An OpenAI-compatible server.
    pub url: String,
    /// The model's name on the server.
    pub model: String,
    /// The variable that holds the server's key.
    pub token_env: Option<String>,
    /// A file that replaces the pilot's instructions.
    ///
    /// Muster still adds the format of the answer, and still checks each decision.
    // Once the config is loaded, this is the file's text.
    pub instructions: Option<String>,
    /// `{ url, model, token_env }` of the tester, which must support tool calls. Default: the
    /// pilot's model.
    pub tester: Option<Endpoint>,
}

/// A model on an OpenAI-compatible server.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: String,
    pub model: String,
    pub token_env: Option<String>,
}

impl Pilot {
    pub fn endpoint(&self) -> Endpoint {
        let Self { url, model, token_env, .. } = self.clone();
        Endpoint { url, model, token_env }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let of_tester = self.tester.iter().filter_map(|tester| tester.token_env.as_deref());
        self.token_env.as_deref().into_iter().chain(of_tester)
    }
}

impl Endpoint {
    /// Takes the token from this process's environment. The error is a cause and a remedy.
    pub fn client(&self) -> Result<Model, String> {
        let token = self.token_env.as_ref().map(|name| {
            secret(name).ok_or(format!("{name} is not set; export it with the model server's key"))
        });
        Model::new(&self.url, &self.model, token.transpose()?.as_deref())
            .map_err(|error| error.to_string())
    }
}
